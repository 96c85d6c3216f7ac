:- module(spada_forecast,
          [ too_many_pairs/4,           % :Count, +Objects, +Most, -Estimate
            too_large_table/5           % +Name, :Sampled, +Most, -Indicator, -Estimate
          ]).
:- set_module(base(system)).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(lists), [append/3, member/2, nth0/3]).
:- use_module(library(occurs), [contains_var/2, sub_term/2]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module(background, [runnable_clause/4]).
:- use_module(source).

/** <module> Relations that are bound to pass the limit on pairs

An estimate changes no answer. It only brings forward a refusal that was to come.
*/

:- meta_predicate too_many_pairs(2, +, +, -), too_large_table(+, 1, +, -, -).

%!  too_many_pairs(:Count, +Objects:integer, +Most, -Estimate) is semidet.
%
%   call(Count, Index, Pairs) gives the pairs of the object at Index. A
%   sample shows that all Objects have more than Most between them.
%
%   The evidence is the product of (1 + Pairs / Share) / 2, where Share is
%   an object's share of Most. Within the limit, each factor has a mean of
%   1 at most. So in a random sample the product reaches a million in at
%   most one case in a million, however uneven the objects are.

too_many_pairs(Count, Objects, Most, Estimate) :-
    Share is Most / Objects,
    weigh(1, 1.0, 0, Count, Objects, Share, Mean),
    Estimate is Mean * Objects.

weigh(Taken, Evidence0, Sum0, Count, Objects, Share, Mean) :-
    variant_sha1(Taken, Hash),          % The sample is the same in every run.
    atom_concat('0x', Hash, Text),
    atom_number(Text, Number),
    Index is Number mod Objects,
    call(Count, Index, Pairs),
    Evidence is Evidence0 * (1 + Pairs / Share) / 2,
    Sum is Sum0 + Pairs,
    (   Evidence >= 1.0e6,
        Taken >= 8
    ->  Mean is Sum / Taken
    ;   Evidence > 1.0e-6,
        Taken < min(400, Objects // 4),
        Next is Taken + 1,
        weigh(Next, Evidence, Sum, Count, Objects, Share, Mean)
    ).

%!  too_large_table(+Name, :Sampled, +Most, -Indicator, -Estimate) is semidet.
%
%   For an object that Sampled gives, Name/2 calls the transitive closure
%   Indicator, whose tables would then hold far more than Most answers.
%
%   `reach(X, Y) :- step(X, Z), reach(Z, Y)` fills a table for every object
%   on the way, before it gives the first answer. So not even one object
%   can be proved for a sample, and the steps are walked here instead.

too_large_table(Name, Sampled, Most, Closure/2, Estimate) :-
    findall(Any, closure(Any), Closures),
    Closures \== [],
    Longest is ceiling(6 * sqrt(Most)),
    trie_new(Met),
    call(Sampled, Object),
    once(first_call(Name, Object, Closures, 3, Closure, Start)),
    \+ trie_lookup(Met, Closure-Start, _),
    walk(Closure, Start, Longest, Reached),
    forall(member(Other, Reached), ignore(trie_insert(Met, Closure-Other, true))),
    length(Reached, Tables),
    Tables * Tables > Most,
    aggregate_all(sum(Answers),
                  ( member(Sixths, [1, 3, 5]),
                    Index is Tables * Sixths // 6,
                    nth0(Index, Reached, From),
                    table_size(Closure, From, Longest, Answers)
                  ),
                  Sum),
    Estimate is Tables * Sum // 3,
    Estimate > 2 * Most,
    !.

closure(Name) :-
    defined_at(Name/2, _),
    functor(Head, Name, 2),
    predicate_property(background:Head, tabled),
    \+ predicate_property(background:Head, tabled(subsumptive)),
    \+ ( source_directive(table(Tabled), _, _), sub_term(Moded, Tabled), subsumes_term(Head, Moded) ),
    \+ \+ step_clause(Name, _, _, _),
    has_no_cut(Name).

has_no_cut(Name) :-
    functor(Head, Name, 2),
    \+ ( source_clause(Head, Body, _, _, _), body_goal(Body, _, !, _) ).

% Name/2 calls Closure with Start, having passed on its own first argument, at most Depth calls down.
first_call(Name, Object, Closures, Depth, Closure, Start) :-
    (   memberchk(Name, Closures)
    ->  Closure-Start = Name-Object
    ;   Depth > 0,
        has_no_cut(Name),
        Head =.. [Name, Object, _],
        runnable_clause(Head, Body, _, _),
        comma_list(Body, Goals),
        append(Before, [Goal|_], Goals),
        nonvar(Goal),
        Goal =.. [Inner, First, Second],
        defined_at(Inner/2, _),
        First == Object,
        \+ ( member(Earlier, Before), nonvar(Earlier), functor(Earlier, Own, Arity), has_rules(Own/Arity) ),
        once(prove_all(Before)),
        var(Second),
        Less is Depth - 1,
        first_call(Inner, Object, Closures, Less, Closure, Start)
    ).

has_rules(Name/Arity) :-
    functor(Head, Name, Arity),
    source_clause(Head, Body, _, _, _),
    Body \== true,
    !.

% Whatever To reaches, From reaches too, if the Goals hold. A test that the two ends differ changes little.
step_clause(Name, From, To, Goals) :-
    Head =.. [Name, From, End],
    runnable_clause(Head, Body, _, _),
    var(End),
    comma_list(Body, All),
    Call =.. [Name, To, Last],
    append(Goals, [Call0|After], All),
    subsumes_term(Call, Call0),
    Call = Call0,
    Last == End,
    \+ contains_var(End, From-Goals),
    forall(member(Test, After), ( nonvar(Test), functor(Test, Differ, 2), memberchk(Differ, [\=, \==, dif]) )).

% The clauses are taken apart once, and not for each object.
walk(Name, Start, Longest, Reached) :-
    findall(step(From, To, Goals), plain_step(Name, From, To, Goals), Steps),
    trie_new(Seen),
    trie_insert(Seen, Start, true),
    spread([Start], Steps, Seen, Longest, Reached).

plain_step(Name, From, To, Goals) :-
    step_clause(Name, From, To, Before),
    (   Before = [Only],
        Own =.. [Name, From, To],
        Only == Own
    ->  base_clause(Name, From, To, Goals)
    ;   \+ calls(Before, Name),
        Goals = Before
    ).

base_clause(Name, From, To, [Body]) :-
    Head =.. [Name, From, To],
    runnable_clause(Head, Body, _, _),
    \+ calls([Body], Name).

calls(Goals, Name) :-
    member(Body, Goals),
    body_goal(Body, _, Goal, _),
    functor(Goal, Name, 2).

spread(Frontier, Steps, Seen, Room, Reached) :-
    (   ( Frontier == [] ; Room =< 0 )
    ->  Reached = []
    ;   new_ends(Frontier, Steps, Seen, Next),
        length(Frontier, Count),
        Left is Room - Count,
        append(Frontier, More, Reached),
        spread(Next, Steps, Seen, Left, More)
    ).

new_ends(Objects, Steps, Seen, Ends) :-
    findall(To,
            ( member(From, Objects),
              member(step(From, To, Goals), Steps),
              prove_all(Goals),
              ground(To),
              trie_insert(Seen, To, true)
            ),
            Ends).

table_size(Name, Start, Longest, Answers) :-
    walk(Name, Start, Longest, Reached),
    findall(step(From, To, Goals), base_clause(Name, From, To, Goals), Bases),
    trie_new(Seen),
    new_ends(Reached, Bases, Seen, Ends),
    length(Ends, Answers).

prove_all([]).
prove_all([Goal|Goals]) :-
    call(background:Goal),
    prove_all(Goals).
