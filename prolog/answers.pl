:- module(spada_answers,
          [ number_objects/1,           % +Types
            write_answers/6             % +Kind, +Name, +Type, +Threads, +Files, -Values
          ]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(lists), [append/3, max_list/2, member/2, nth0/3, reverse/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(background, [runnable_clause/4]).
:- use_module(dependence, [is_repeatable/0, order_is_free/0]).
:- use_module(faults).
:- use_module(forecast).
:- use_module(guard).
:- use_module(source).

/** <module> The background's answers

A declared predicate means its distinct answers with the first argument bound
to each object of its type. They are written to files as numbers, which is
far faster than passing terms through pyswip.
*/

:- dynamic
    indices/2,                          % Type, Trie from an object to its index
    batch/3,                            % Type, Index of the first, Objects
    ready/5.                            % Index of the first, Queue, Kept, Counts, Text of the answers

%!  number_objects(+Types:list) is det.
%
%   Types holds type(Name, Objects). Answers will name objects by their
%   positions in these lists.

number_objects(Types) :-
    retractall(indices(_, _)),
    retractall(batch(_, _, _)),
    forall(member(type(Type, Objects), Types),
           ( trie_new(Trie),
             assertz(indices(Type, Trie)),
             forall(nth0(Index, Objects, Object), trie_insert(Trie, Object, Index)),
             store_batches(Objects, Type, 0)
           )).

% One long list would count against a rule's stack, and a clause for each object takes far more memory.
store_batches(Objects, Type, First) :-
    length(Batch, 250),
    (   append(Batch, Rest, Objects)
    ->  assertz(batch(Type, First, Batch)),
        Next is First + 250,
        store_batches(Rest, Type, Next)
    ;   assertz(batch(Type, First, Objects))
    ).

each_object(Type, Index, Object) :-
    batch(Type, First, Objects),
    nth0(Offset, Objects, Object),
    Index is First + Offset.

object(Object, Type, Index) :-
    acyclic_term(Object),
    indices(Type, Trie),
    trie_lookup(Trie, Object, Index).

%!  write_answers(+Kind, +Name, +Type, +Threads, +Files, -Values:list) is semidet.
%
%   Files is files(Counts, Answers, Done). For each object in turn, write how
%   many answers the predicate Name has, and those answers in order. Each of
%   those files has a heading, then a number a line. Meanwhile, Done says
%   about how many objects have been proved. Kind says what an answer is:
%
%     - `holds`: 1, for a predicate of one argument.
%     - relation(Target, Declared, Most): the index of an object of type
%       Target. Declared lists pair(Source, Target) for all that Name is
%       declared for, and Most is the limit on pairs.
%     - `category`: an index into Values.
%     - `number`: a number.
%
%   Fails when it has noted an error.

write_answers(Kind, Name, Type, Threads, Files, Values) :-
    (   Kind == holds
    ->  Arity = 1
    ;   Arity = 2
    ),
    (   defined_at(Name/Arity, Place)
    ->  true
    ;   Place = nowhere
    ),
    set_flag(spada_batches, 0),
    working_ahead(Kind, Name, Type, Threads, Queue,
                  guarded(collect(Kind, Name, Type, Queue, Files, Tally), write_done(Files), Outcome)),
    (   Outcome == true
    ->  Tally = tally(Kept, Stray, Values),
        check_strays(Kind, Name/Arity, Type, Kept, Stray, Place)
    ;   Outcome = stopped(Cause, Index, Inner),
        (   subsumes_term(thrown(bad_answer(_, _, _)), Cause)
        ->  Cause = thrown(bad_answer(Answer, Problem, Hint)),
            answer_fault(error, Answer, Problem, Hint, Place)
        ;   subsumes_term(thrown(hopeless(_, _)), Cause),
            Cause = thrown(hopeless(Indicator, Estimate)),
            number(Estimate)
        ->  refuse(Kind, Name, Indicator, Estimate)
        ;   ignore(each_object(Type, Index, Object)),
            functor(Goal, Name, Arity),
            arg(1, Goal, Object),
            goal_text(Goal, What),
            inner_place(Inner, Place, Blamed),
            report_stop(Cause, Blamed, What)
        ),
        fail
    ).

write_done(files(_, _, File)) :-
    get_flag(spada_batches, Batches),
    get_flag(spada_step, Step),
    ( integer(Step) -> Done is 250 * Batches + Step mod 250 ; Done = 0 ),
    catch(setup_call_cleanup(open(File, update, Out), format(Out, "~t~d~12|", [Done]), close(Out)), error(_, _), true).

refuse(relation(_, _, Most), Name, Indicator, Estimate) :-
    Unit is 10 ^ max(0, floor(log10(Estimate)) - 1),
    Rough is round(Estimate / Unit) * Unit,
    defined_at(Indicator, Place),
    ( Indicator == Name/2 -> Role = "" ; format(string(Role), ", which ~q calls,", [Name/2]) ),
    fault(Place, "a sample shows that ~q~w has some ~D pairs or more, and the limit is ~D",
          [Indicator, Role, Rough, Most],
          "A relation that joins nearly everything tells objects apart poorly. Limit its reach, as in \c
           within_steps(adjacent_to, 3, X, Y) from library(spada), or make what it leads to an attribute. \c
           To go on regardless, raise 'max pairs'.").

% Spare threads prove batches from the last one back, and give up at anything that would have to be reported.
% The guarded thread goes forward, and proves whatever is not ready. So it meets the faults that it would alone.
working_ahead(Kind, Name, Type, Threads, Queue, Goal) :-
    findall(First, ( batch(Type, First, _), First > 0 ), Later),
    reverse(Later, Backwards),
    message_queue_create(Queue),
    forall(member(First, Backwards), thread_send_message(Queue, First)),
    (   Later \== [],
        Kind \== category,              % Its values are numbered as they come.
        order_is_free
    ->  Spare is Threads - 1
    ;   Spare = 0
    ),
    call_cleanup(with_spare_threads(Spare, prove_ahead(Kind, Name, Type, Queue), Goal),
                 retractall(ready(_, _, _, _, _))).

prove_ahead(Kind, Name, Type, Queue) :-
    thread_get_message(Queue, First, [timeout(0)]),
    once(batch(Type, First, Objects)),
    State = state(0, none, _),
    in_time(with_output_to(string(Text),
                           findall(Count,
                                   ( member(Object, Objects),
                                     write_object(Kind, Name, Object, State, current_output, Count)
                                   ),
                                   Counts))),
    State = state(Kept, none, _),
    assertz(ready(First, Queue, Kept, Counts, Text)),
    flag(spada_batches, Batches, Batches + 1),
    prove_ahead(Kind, Name, Type, Queue).

collect(Kind, Name, Type, Queue, files(CountFile, AnswerFile, _), tally(Kept, Stray, Values)) :-
    trie_new(Codes),
    State = state(0, none, Codes),
    start_forecast(Kind, Name, Type, Forecast),
    with_column(CountFile, CountOut,
                with_column(AnswerFile, Out,
                            forall(batch(Type, First, Objects),
                                   ( write_batch(Kind, Name, First, Objects, Queue, State, Forecast, Out, Counts),
                                     write_lines(Counts, CountOut)
                                   )))),
    State = state(Kept, Stray, _),
    findall(Code-Value, trie_gen(Codes, Value, Code), Pairs),
    keysort(Pairs, Sorted),
    pairs_values(Sorted, Values).

with_column(File, Out, Goal) :-
    setup_call_cleanup(open(File, write, Out, [encoding(octet)]),
                       ( set_stream(Out, record_position(false)), format(Out, "number~n", []), Goal ),
                       close(Out)).

write_batch(Kind, Name, First, Objects, Queue, State, Forecast, Out, Counts) :-
    progress(First),
    (   retract(ready(First, Queue, Kept, Counts, Text)),
        add_kept(Kind, State, Kept)
    ->  write(Out, Text),
        max_list([0|Counts], Highest),
        forecast(Forecast, Highest)
    ;   findall(Count,
                ( nth0(Offset, Objects, Object),
                  Index is First + Offset,
                  progress(Index),
                  write_object(Kind, Name, Object, State, Out, Count),
                  forecast(Forecast, Count)
                ),
                Counts),
        flag(spada_batches, Batches, Batches + 1)
    ).

% A sample is taken once, and only if an object has more than its share of the limit. So most runs take none.
start_forecast(Kind, Name, Type, Forecast) :-
    (   Kind = relation(Target, _, Most),
        is_repeatable
    ->  aggregate_all(sum(Count), ( batch(Type, _, Batch), length(Batch, Count) ), Objects),
        Large is max(Most, 1_000_000),  % Fewer pairs are soon found.
        Share is Large // max(Objects, 1),
        Forecast = forecast(Share, pair_count(Name, Type, Target), Objects, Large, Name),
        refuse_if(too_large_table(Name, spread_object(Type, Objects), Large, Indicator, Estimate), Indicator, Estimate)
    ;   Forecast = none
    ).

forecast(Forecast, Count) :-
    (   Forecast = forecast(Share, Counter, Objects, Most, Name),
        Count > Share
    ->  nb_setarg(1, Forecast, inf),
        refuse_if(too_many_pairs(Counter, Objects, Most, Estimate), Name/2, Estimate)
    ;   true
    ).

% An error is left for the object's own turn.
refuse_if(Goal, Indicator, Estimate) :-
    (   catch(Goal, error(_, _), fail)
    ->  throw(hopeless(Indicator, Estimate))
    ;   true
    ).

spread_object(Type, Objects, Object) :-
    between(0, 39, Step),
    Index is Step * Objects // 40,
    sampled(Type, Index, Object).

sampled(Type, Index, Object) :-
    Offset is Index mod 250,
    First is Index - Offset,
    once(( batch(Type, First, Batch), nth0(Offset, Batch, Object) )),
    progress(Index).

pair_count(Name, Type, Target, Index, Count) :-
    sampled(Type, Index, Object),
    proofs(relation, Name, Object, Found),
    sort(Found, Distinct),
    aggregate_all(count, ( member(Answer, Distinct), ground(Answer), object(Answer, Target, _) ), Count).

write_object(Kind, Name, Object, State, Out, Count) :-
    proofs(Kind, Name, Object, Found),
    (   plain_pairs(Kind, Found, State, Codes)
    ->  true
    ;   distinct_answers(Kind, Name, Object, Found, Distinct),
        findall(Code, kept_code(Kind, Name, Object, Distinct, State, Code), Unsorted),
        msort(Unsorted, Codes)
    ),
    length(Codes, Count),
    write_lines(Codes, Out).

write_lines(Numbers, Out) :-
    lines(Numbers, Parts),
    atomics_to_string(Parts, Text),
    write(Out, Text).

lines([], []).
lines([Code|Codes], [Code, '\n'|Parts]) :-
    lines(Codes, Parts).

proofs(holds, Name, Object, Found) :-
    !,
    findall(1, once(call(background:Name, Object)), Found).
proofs(_, Name, Object, Found) :-
    Goal =.. [Name, Object, Answer],
    findall(Answer, background:Goal, Found).

% The usual case, in which there is nothing to report, needs no work for each answer but one look-up.
plain_pairs(Kind, Found, State, Codes) :-
    Kind = relation(Target, _, _),
    indices(Target, Trie),
    look_up(Found, Trie, Indices),
    sort(Indices, Codes),
    length(Codes, Count),
    add_kept(Kind, State, Count).

look_up([], _, []).
look_up([Answer|Answers], Trie, [Index|Indices]) :-
    atomic(Answer),
    trie_lookup(Trie, Answer, Index),
    look_up(Answers, Trie, Indices).

% Fails if that would pass the limit on pairs.
add_kept(Kind, State, Count) :-
    arg(1, State, Before),
    Kept is Before + Count,
    \+ ( Kind = relation(_, _, Most), Kept > Most ),
    nb_setarg(1, State, Kept).

distinct_answers(Kind, Name, Object, Found, Answers) :-
    sort(Found, Answers),
    (   member(Answer, Answers),
        \+ ground(Answer)
    ->  bad_answer(Name, Object, _, "leaves its second argument unbound",
                   "A name that starts with a capital letter is a variable, unless it is in 'quotes'.")
    ;   Kind == number,
        Answers = [First, Second|_]
    ->  format(string(Problem), "is not the only number for that object: there is also ~q", [First]),
        bad_answer(Name, Object, Second, Problem, "To be binned, an object needs one number at most.")
    ;   true
    ).

bad_answer(Name, Object, Answer, Problem, Hint) :-
    Goal =.. [Name, Object, Answer],
    throw(bad_answer(Goal, Problem, Hint)).

kept_code(Kind, Name, Object, Answers, State, Code) :-
    member(Answer, Answers),
    (   answer_code(Kind, Name, Object, Answer, State, Code)
    ->  add_kept(Kind, State, 1)
    ).

answer_code(holds, _, _, Code, _, Code).
answer_code(relation(Target, Declared, Most), Name, Object, Answer, State, Code) :-
    (   object(Answer, Target, Code)
    ->  (   arg(1, State, Most)
        ->  format(string(Problem), "is one more than the limit of ~D pairs", [Most]),
            bad_answer(Name, Object, Answer, Problem, "Narrow the rule, or raise 'max pairs' in the study.")
        ;   true
        )
    ;   arg(2, State, none),
        Goal =.. [Name, Object, Answer],
        \+ well_typed(Goal, Declared),
        nb_setarg(2, State, stray(Goal)),
        fail
    ).
answer_code(category, _, _, Answer, state(_, _, Codes), Code) :-
    (   trie_lookup(Codes, Answer, Code)
    ->  true
    ;   trie_property(Codes, value_count(Code)),
        trie_insert(Codes, Answer, Code)
    ).
answer_code(number, Name, Object, Answer, _, Code) :-
    (   number(Answer)
    ->  abs(Answer) < inf,
        Code is float(Answer)
    ;   bad_answer(Name, Object, Answer, "does not give a number", "Only numbers can be binned.")
    ).

well_typed(Goal, Declared) :-
    Goal =.. [_, Object, Other],
    member(pair(Source, Target), Declared),
    object(Object, Source, _),
    object(Other, Target, _),
    !.

% A stray answer is left out, with a warning. If there are no others, the declaration must be wrong.
check_strays(Kind, Name/Arity, Type, Kept, Stray, Place) :-
    (   (   Stray = stray(Goal)
        ;   functor(Goal, Name, Arity),
            source_clause(Goal, true, _, _, _),
            ground(Goal),
            stray_fact(Kind, Goal)
        )
    ->  Goal =.. [_|Arguments],
        (   Kind = relation(Target, _, _)
        ->  format(string(Wanted), "~q(~q, ~q)", [Name, Type, Target]),
            Objects = Arguments
        ;   format(string(Wanted), "~q(~q)", [Name, Type]),
            Arguments = [First|_],
            Objects = [First]
        ),
        findall(Text, ( member(Object, Objects), type_text(Object, Text) ), Texts),
        atomic_list_concat(Texts, ', and ', Found),
        format(string(Problem), "does not fit ~w: ~w", [Wanted, Found]),
        (   Kept =:= 0
        ->  answer_fault(error, Goal, Problem, "No answer fits. Check the types and their order.", Place),
            fail
        ;   answer_fault(warning, Goal, Problem, "Such answers are left out.", Place)
        )
    ;   true
    ).

stray_fact(relation(_, Declared, _), Goal) :-
    !,
    \+ well_typed(Goal, Declared).
stray_fact(_, Goal) :-
    arg(1, Goal, Object),
    \+ object(Object, _, _).

type_text(Object, Text) :-
    (   object(Object, Type, _)
    ->  format(string(Text), "~q is of type ~q", [Object, Type])
    ;   number(Object),
        each_object(_, _, Id),
        atom(Id),
        atom_number(Id, Object)
    ->  format(string(Text), "~q is a number, where the id is the text ~q", [Object, Id])
    ;   format(string(Text), "~q is not an object of any type", [Object])
    ).

answer_fault(Severity, Answer, Problem, Hint, FirstPlace) :-
    (   guarded(( runnable_clause(Answer, Body, _, Found), \+ \+ background:Body ), true)
    ->  Place = Found
    ;   Place = FirstPlace
    ),
    goal_text(Answer, Text),
    (   Severity == error
    ->  fault(Place, "the answer ~w ~w", [Text, Problem], Hint)
    ;   warning(Place, "the answer ~w ~w", [Text, Problem], Hint)
    ).
