:- module(spada_guard,
          [ refusal/2,                  % +Goal, -Cause
            safe_library/1,             % +Specification
            set_limits/3,               % +Trust, +Seconds, +Megabytes
            guarded/2,                  % :Goal, -Outcome
            guarded/3,                  % :Goal, :Tick, -Outcome
            with_spare_threads/3,       % +Count, :Spare, :Goal
            in_time/1,                  % :Goal
            progress/1,                 % +Step
            report_stop/3,              % +Cause, +Place, +What
            run_guarded/3,              % :Goal, +Place, +What
            inner_place/3               % +Inner, +Outer, -Place
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(prolog_format), [format_types/2]).
:- use_module(library(prolog_stack), [get_prolog_backtrace/2]).
:- use_module(library(prolog_wrap), [wrap_predicate/4]).
:- use_module(library(sandbox), [safe_goal/1]).
:- use_module(facts, [reserved/1]).
:- use_module(faults).
:- use_module(source, [body_goal/4, compiled_from/2, defined_at/2, source_clause/5]).

/** <module> Keeping a stranger's rules harmless

library(sandbox) decides what a rule may call, with the exceptions made
here. Whatever runs, runs in a thread of its own, under limits on time and
stack that a catch/3 in the rule cannot swallow.
*/

:- meta_predicate guarded(0, -), guarded(0, 0, -), run_guarded(0, +, +), with_spare_threads(+, 0, 0), in_time(0).
:- dynamic limits/2.

:- public also_safe/1, refuse_loophole/1.
:- initialization(wrap_predicate(sandbox:safe_primitive(Goal), spada, Allowed,
                                 (   spada_guard:also_safe(Goal)
                                 ->  true
                                 ;   spada_guard:refuse_loophole(Goal),
                                     Allowed
                                 ))).
:- initialization(wrap_predicate(sandbox:safe_meta(Goal, _), spada, Allowed,
                                 ( spada_guard:refuse_loophole(Goal), Allowed ))).

also_safe(Module:Goal) :-
    atom(Module),
    callable(Goal),
    functor(Goal, Name, Arity),
    safe_predicate(Module, Name/Arity).

safe_predicate(system, Indicator) :-
    memberchk(Indicator, [nl/0, print/1, tab/1, write/1, write_canonical/1, writeq/1]).
safe_predicate(dif, dif/2).
safe_predicate(spada_calls, checked/_).
safe_predicate(background, Indicator) :-    % Each of its clauses is checked, and one refusal stops them all.
    defined_at(Indicator, _).

% The library lets these through, but each can load code or call a goal that it has not seen.
% An attribute can hold a delayed goal, and setarg/3 could change one that a rule has got hold of.
refuse_loophole(Qualified) :-
    strip_module(Qualified, _, Goal),
    (   nonvar(Goal),
        loophole(Goal)
    ->  throw(error(permission_error(call, sandboxed, Goal), sandbox(Goal, [])))
    ;   true
    ).

loophole(Goal) :-
    functor(Goal, Name, Arity),
    memberchk(Name/Arity,
              [ print_message/2, message_to_string/2, message_to_codes/3, term_string/3, undo/1,
                use_module/1, use_module/2, load_files/2, set_prolog_flag/2, '.'/3,
                put_attr/3, get_attr/3, get_attrs/2
              ]).
loophole(Goal) :-                       % library(clpfd) keeps its waiting propagators there.
    member(Goal, [b_getval(Key, _), nb_getval(Key, _), nb_current(Key, _)]),
    \+ ( atom(Key), \+ sub_atom(Key, 0, _, _, '$clpfd') ).
loophole(Goal) :-
    member(Goal, [assert(Clause), asserta(Clause), assertz(Clause)]),
    nonvar(Clause),
    functor(Clause, Name, Arity),
    reserved(Name/Arity).
loophole(Goal) :-
    member(Goal, [format(Format, _), format(_, Format, _), debug(_, Format, _)]),
    ground(Format),
    catch(format_types(Format, Types), _, fail),
    memberchk(list, Types).             % The options of ~W can name a goal.

%!  refusal(+Goal, -Cause) is semidet.
%
%   The sandbox does not let a rule file call Goal. Cause is one of
%   `forbidden`, `unknown_goal` and `undefined`.

refusal(Goal, Cause) :-
    catch(( safe_goal(background:Goal), fail ), error(Formal, _), true),
    (   Formal = existence_error(procedure, _)
    ->  Cause = undefined
    ;   Formal = permission_error(_, _, _)
    ->  Cause = forbidden
    ;   Cause = unknown_goal
    ).

%!  safe_library(+Specification) is semidet.
%
%   Loading Specification only defines predicates.

safe_library(Specification) :-
    ground(Specification),
    Specification = library(Name),
    memberchk(Name,
              [ spada, aggregate, apply, arithmetic, assoc, clpfd, dcg/basics, debug, dif, error, heaps, lists,
                nb_set, occurs, option, ordsets, pairs, rbtrees, solution_sequences, sort, strings,
                tables, tabling, terms, ugraphs, when, yall
              ]).

%!  set_limits(+Trust, +Seconds, +Megabytes) is det.
%
%   A study sets its own limits, so in the sandbox they have ceilings.

set_limits(Trust, WantedSeconds, WantedMegabytes) :-
    (   Trust == trusted
    ->  Seconds = WantedSeconds,
        Megabytes = WantedMegabytes
    ;   Seconds is min(WantedSeconds, 300),
        Megabytes is min(WantedMegabytes, 2048)
    ),
    TableBytes is 2 * Megabytes << 20,
    set_prolog_flag(table_space, TableBytes),
    retractall(limits(_, _)),
    assertz(limits(Seconds, Megabytes)).

%!  progress(+Step) is det.
%
%   Give the guarded goal its full time again, for Step.

progress(Step) :-
    set_flag(spada_step, Step).

%!  guarded(:Goal, -Outcome) is det.
%!  guarded(:Goal, :Tick, -Outcome) is det.
%
%   Prove Goal once, in a new thread. Outcome is `true`, with Goal's
%   bindings, `false`, or stopped(Cause, Step, Place):
%
%     - Cause is seconds(Limit), stack(Limit), tables(Limit) or thrown(Error).
%     - Step is the last one given to progress/1, or `start`.
%     - Place is that of the innermost clause of a rule file that was
%       running, or `nowhere`.
%
%   Meanwhile, this thread calls Tick four times a second.

guarded(Goal, Outcome) :-
    guarded(Goal, true, Outcome).

guarded(Goal, Tick, Outcome) :-
    limits(Seconds, Megabytes),
    Bytes is Megabytes << 20,
    progress(start),
    message_queue_create(Queue),
    setup_call_cleanup(
        thread_create(prove(Goal, Queue), Thread,
                      [ stack_limit(Bytes), detached(true),
                        at_exit(thread_send_message(Queue, thrown(abort)))
                      ]),
        await(Thread, Queue, Tick, Seconds, start, 0, Result),
        stop(Thread)),
    get_flag(spada_step, Step),
    (   Result = proved(Goal)
    ->  Outcome = true
    ;   Result == false
    ->  Outcome = false
    ;   cause(Result, Seconds, Megabytes, Cause),
        innermost_place(Result, Place),
        Outcome = stopped(Cause, Step, Place)
    ).

stop(Thread) :-
    catch(thread_signal(Thread, abort), _, true).

end_quietly :-
    asserta(user:thread_message_hook(abnormal_thread_completion(_, _), _, _)).

prove(Goal, Queue) :-
    end_quietly,
    (   catch_with_backtrace(( Goal, Result = proved(Goal) ), Error, Result = thrown(Error))
    ->  true
    ;   Result = false
    ),
    thread_send_message(Queue, Result).

await(Thread, Queue, Tick, Seconds, Step0, Waited0, Result) :-
    (   thread_get_message(Queue, Message, [timeout(0.25)])
    ->  Result = Message
    ;   call(Tick),
        get_flag(spada_step, Step),
        (   Step == Step0
        ->  Waited is Waited0 + 0.25
        ;   Waited = 0
        ),
        (   Waited < Seconds
        ->  await(Thread, Queue, Tick, Seconds, Step, Waited, Result)
        ;   catch(thread_signal(Thread, send_backtrace(Queue)), _, true),
            thread_get_message(Queue, Message, [timeout(0.5)])
        ->  Result = Message
        ;   Result = late([])
        )
    ).

send_backtrace(Queue) :-
    get_prolog_backtrace(20, Frames),
    thread_send_message(Queue, late(Frames)).

cause(late(_), Seconds, _, seconds(Seconds)).
cause(thrown(Error), _, Megabytes, Cause) :-
    (   member(Space, [private_table_space, shared_table_space]),
        subsumes_term(error(resource_error(Space), _), Error)
    ->  Twice is 2 * Megabytes,
        Cause = tables(Twice)
    ;   subsumes_term(error(resource_error(_), _), Error)
    ->  Cause = stack(Megabytes)
    ;   Cause = thrown(Error)
    ).

% Errors, overflows and backtraces each lay their frames out differently.
innermost_place(Trace, Place) :-
    (   acyclic_term(Trace),
        sub_term(Part, Trace),
        compound(Part),
        (   Part = clause(Reference, _),
            atomic(Reference),
            compiled_from(Reference, Found)
        ;   Part = Module:Goal,
            Module == background,
            callable(Goal),
            functor(Goal, Name, Arity),
            defined_at(Name/Arity, Found)
        )
    ->  Place = Found
    ;   Place = nowhere
    ).

%!  with_spare_threads(+Count, :Spare, :Goal) is semidet.
%
%   Prove Goal once, while each of Count threads runs Spare under the
%   stack limit. Nothing waits for their work, or hears how they end.

with_spare_threads(Count, Spare, Goal) :-
    limits(_, Megabytes),
    Bytes is Megabytes << 20,
    setup_call_cleanup(
        findall(Thread, ( between(1, Count, _), start_spare(Spare, Bytes, Thread) ), Threads),
        once(Goal),
        forall(member(Thread, Threads), stop(Thread))).

% A thread that is stopped before it has been made quiet prints a warning, so this waits for that.
start_spare(Spare, Bytes, Thread) :-
    message_queue_create(Queue),
    thread_create(( end_quietly, thread_send_message(Queue, quiet), ignore(catch(Spare, _, true)) ),
                  Thread, [stack_limit(Bytes), detached(true)]),
    thread_get_message(Queue, quiet).

%!  in_time(:Goal) is semidet.
%
%   Goal has a proof, and the first took less than the time limit.

in_time(Goal) :-
    limits(Seconds, _),
    get_time(Start),
    once(Goal),
    get_time(End),
    End - Start < Seconds.

%!  report_stop(+Cause, +Place, +What:string) is det.
%
%   Note the fault behind stopped(Cause, _, Place). What names the goal.

report_stop(seconds(Limit), Place, What) :-
    advice("If it is only slow, raise 'max seconds' in the study (past 300, with --trust).", Hint),
    fault(Place, "~w did not finish in ~w s", [What, Limit], Hint).
report_stop(stack(Limit), Place, What) :-
    advice("If it is only large, raise 'max stack' in the study (past 2048, with --trust).", Hint),
    fault(Place, "~w needed more than ~w MB", [What, Limit], Hint).
report_stop(tables(Limit), Place, What) :-
    fault(Place, "the tables for ~w needed more than ~D MB", [What, Limit],
          "A table keeps every answer. reachable/3 and within_steps/4 from library(spada) need none. \c
           To go on regardless, raise 'max stack' in the study (past 2048, with --trust).").
report_stop(thrown(Error), Place, What) :-
    error_text(Error, Text),
    (   subsumes_term(error(sandboxed(_), _), Error)
    ->  Hint = "That call was not made. If you trust this study, give --trust."
    ;   Hint = ""
    ),
    fault(Place, "~w failed with an error: ~w", [What, Text], Hint).

advice(Otherwise, Hint) :-
    (   defined_at(Indicator, _),
        untabled_cycle([Indicator], [], Indicator)
    ->  format(string(Hint), "~q is recursive, and may need ':- table ~q.' above it. ~w",
               [Indicator, Indicator, Otherwise])
    ;   string_concat("Narrow the rule, or put its most selective goal first. ", Otherwise, Hint)
    ).

untabled_cycle([Name/Arity|Waiting], Seen, Start) :-
    functor(Head, Name, Arity),
    findall(Called/Count,
            ( \+ predicate_property(background:Head, tabled),
              source_clause(Head, Body, _, _, _),
              Body \== true,
              body_goal(Body, _, Goal, _),
              functor(Goal, Called, Count),
              defined_at(Called/Count, _),
              \+ memberchk(Called/Count, Seen)
            ),
            Found),
    (   memberchk(Start, Found)
    ->  true
    ;   sort(Found, New),
        append(New, Seen, Known),
        append(Waiting, New, Later),
        untabled_cycle(Later, Known, Start)
    ).

%!  run_guarded(:Goal, +Place, +What:string) is semidet.
%
%   Prove Goal under guarded/2. If it is stopped, note a fault, at Place
%   unless a clause is to blame, and fail.

run_guarded(Goal, Place, What) :-
    guarded(Goal, Outcome),
    (   Outcome = stopped(Cause, _, Inner)
    ->  inner_place(Inner, Place, Blamed),
        report_stop(Cause, Blamed, What),
        fail
    ;   Outcome == true
    ).

%!  inner_place(+Inner, +Outer, -Place) is det.

inner_place(Inner, Outer, Place) :-
    (   Inner == nowhere
    ->  Place = Outer
    ;   Place = Inner
    ).
