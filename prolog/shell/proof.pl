:- module(spada_proof,
          [ literal_proof/2             % +Literal, -Proof
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [foldl/4, foldl/5]).
:- use_module(library(assoc)).
:- use_module(library(lists), [append/2, append/3, member/2, reverse/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../background', [runnable_clause/4]).
:- use_module('../calls').
:- use_module('../facts').
:- use_module('../source').
:- use_module(rule, [literal_kind/2]).
:- use_module(schema).

/** <module> Proof trees through the user's clauses

A Proof is proof(Goal, Reason, Proofs), where Reason is one of

  - clause(Place): a clause of a rule file;
  - `fact`: a fact from the layers and tables;
  - `inherited`: an ancestor of a concept or of a value;
  - `test`: a built-in goal, or `absent`: a negation;
  - cases(Omitted): an aggregate, with the first of the cases that it is over;
  - `table`: a tabled answer that no single clause gives, such as a sum;
  - `repeated`: a tabled answer that is explained earlier in the tree.

Plain predicates are interpreted in Prolog's own order, so that ends whenever
Prolog would. A tabled goal is answered by its table, and explained afterwards.
*/

most_cases(6).

%!  literal_proof(+Literal, -Proof) is det.
%
%   Proof explains Literal, which is true and has its objects bound.

literal_proof(Literal, Proof) :-
    (   stored_proof(Literal, Pending)
    ->  empty_assoc(Known),
        complete(Pending, Proof, Known, _)
    ;   Proof = proof(Literal, test, [])
    ).

% A declared predicate means its answers with only the first argument bound.
stored_proof(Literal, proof(Literal, fact, Proofs)) :-
    literal_kind(Literal, Kind),
    Literal =.. [Name, Object, _],
    (   Kind == attribute
    ->  Attribute = Name
    ;   Kind == number,
        number_predicate(Attribute, Name)
    ),
    type_of(Object, Type),
    schema(attribute(Attribute, Type, Origin)),
    (   Origin = answers(_, Sources)
    ->  true
    ;   Origin == background,
        schema(class(Attribute, Type, _, _))
    ->  Sources = [Attribute]
    ),
    !,
    findall(Proof,
            ( member(Source, Sources),
              Goal =.. [Source, Object, Answer],
              ( schema(class(Attribute, Type, _, _)) -> Wanted = Answer ; arg(2, Literal, Wanted) ),
              once(( solve_all(Goal, [Proof]), Answer == Wanted ))
            ),
            Proofs).
stored_proof(Literal, proof(Literal, inherited, [Proof])) :-
    Literal =.. [Name, Object, Value],
    schema(attribute(Name, _, background)),
    schema(value_parent(Name, _, Finer, Value)),
    Below =.. [Name, Object, Finer],
    facts:Below,
    stored_proof(Below, Proof),
    !.
stored_proof(Literal, Proof) :-
    literal_kind(Literal, Kind),
    (   Kind == other
    ->  functor(Literal, Name, Arity),
        ( Arity > 0, current_predicate(background:Name/Arity) ; Name == (\+) ),
        catch(solve_all(Literal, [Proof]), error(existence_error(_, _), _), fail)
    ;   Literal =.. [Name, Object, Other],
        (   Kind == concept
        ->  Answer = Other
        ;   true
        ),
        Goal =.. [Name, Object, Answer],
        solve_all(Goal, [Proof]),
        Answer == Other
    ),
    !.

solve_all(Body, Proofs) :-
    prolog_current_choice(Choice),
    phrase(solve(Body, Choice), Proofs).

opaque(Body) -->
    { prolog_current_choice(Choice) },
    solve(Body, Choice).

solve(Goal, _) -->
    { var(Goal), !, throw(error(instantiation_error, _)) }.
solve(true, _) -->
    !.
solve(!, Choice) -->
    !,
    { prolog_cut_to(Choice) }.
solve((First, Second), Choice) -->
    !,
    solve(First, Choice),
    solve(Second, Choice).
solve((If -> Then ; Else), Choice) -->
    !,
    ( opaque(If) -> solve(Then, Choice) ; [proof(\+ If, absent, [])], solve(Else, Choice) ).
solve((If *-> Then ; Else), Choice) -->
    !,
    ( opaque(If) *-> solve(Then, Choice) ; [proof(\+ If, absent, [])], solve(Else, Choice) ).
solve((Either ; Or), Choice) -->
    !,
    ( solve(Either, Choice) ; solve(Or, Choice) ).
solve((If -> Then), Choice) -->
    !,
    ( opaque(If) -> solve(Then, Choice) ).
solve(once(Goal), _) -->
    !,
    ( opaque(Goal) -> [] ).
solve(Call, _) -->
    { checked_call(Call, Goal) },
    !,
    opaque(Goal).
solve(Call, _) -->
    { Call =.. [call, Closure|Extra], callable(Closure), Closure \= _:_, Closure \= _>>_ },
    !,
    { Closure =.. Parts, append(Parts, Extra, All), Goal =.. All },
    opaque(Goal).
solve(Goal, _) -->
    { solve_goal(Goal, Proof) },
    [Proof].

solve_goal(Goal, Proof) :-
    functor(Goal, Name, Arity),
    (   answered_first(Name/Arity, Goal)
    ->  background:Goal,
        Proof = pending(Goal)
    ;   defined_at(Name/Arity, _)
    ->  by_clause(Goal, Proof)
    ;   background:Goal,
        (   fact_predicate(Name/Arity)
        ->  Proof = proof(Goal, fact, [])
        ;   memberchk(Name/Arity, [(\+)/1, not/1, tnot/1])
        ->  Proof = proof(Goal, absent, [])
        ;   cases(Goal, _)
        ->  Proof = aggregate(Goal)
        ;   Proof = proof(Goal, test, [])
        )
    ).

answered_first(Indicator, Goal) :-
    (   memberchk(Indicator, [is_a/2, kind_of/2])
    ->  true
    ;   defined_at(Indicator, _),
        ( extracted(Indicator) ; predicate_property(background:Goal, tabled) )
    ).

by_clause(Goal, proof(Goal, clause(Place), Proofs)) :-
    prolog_current_choice(Choice),
    runnable_clause(Goal, Body, _, Place),
    phrase(solve(Body, Choice), Proofs).

                 /*******************************
                 *          AGGREGATES          *
                 *******************************/

% Each solution of Case is one of the things that Goal, now proved, went over.
cases(Goal, Case) :-
    (   member(Goal, [ findall(_, Inner, _), aggregate_all(_, Inner, _), aggregate_all(_, _, Inner, _),
                       aggregate(_, Inner, _), bagof(_, Inner, _), setof(_, Inner, _)
                     ])
    ->  without_carets(Inner, Case)
    ;   Goal = forall(Condition, Action)
    ->  Case = (Condition, once(Action))
    ;   predicate_property(background:Goal, imported_from(spada)),
        library_case(Goal, Case)
    ).

without_carets(Term, Goal) :-
    (   nonvar(Term),
        Term = _^Inner
    ->  without_carets(Inner, Goal)
    ;   Goal = Term
    ).

library_case(within_steps(Relation, _, Object, Other), chain(Relation, Object, Other)).
library_case(reachable(Relation, Object, Other), chain(Relation, Object, Other)).
library_case(connected_through(Relation, Object, Other),
             once(( call(Relation, Object, Shared), call(Relation, Other, Shared) ))).
library_case(connected_through(Relation, Concept, Object, Other),
             once(( call(Relation, Object, Shared), is_a(Shared, Concept), call(Relation, Other, Shared) ))).
library_case(count_related(Relation, Object, _), call(Relation, Object, _)).
library_case(Goal, ( call(Relation, Object, Other), once(call(Number, Other, _)) )) :-
    Goal =.. [Name, Relation, Number, Object, _],
    memberchk(Name, [sum_related, mean_related, min_related, max_related]).

case_proofs(chain(Relation, Object, Other), 0, Proofs) :-
    !,
    list_to_assoc([Object-seen], Seen),
    shortest_chain([[Object]], Relation, Other, Seen, Chain),
    findall(Proof,
            ( append(_, [From, To|_], Chain), once(( solve_all(call(Relation, From, Next), [Proof]), Next == To )) ),
            Proofs).
case_proofs(Case, Omitted, Proofs) :-
    most_cases(Most),
    findall(Some, limit(Most, solve_all(Case, Some)), Nested),
    append(Nested, Proofs),
    findall(x, background:Case, All),
    length(All, Count),
    Omitted is max(0, Count - Most).

shortest_chain(Paths, Relation, Goal, Seen0, Chain) :-
    (   memberchk([Goal|Before], Paths)
    ->  reverse([Goal|Before], Chain)
    ;   findall([Next, Last|Before], ( member([Last|Before], Paths), call(background:Relation, Last, Next) ), Longer),
        foldl(unseen_end, Longer, Seen0-New, Seen-[]),
        New \== [],
        shortest_chain(New, Relation, Goal, Seen, Chain)
    ).

unseen_end([End|Before], Seen0-Paths0, Seen-Paths) :-
    (   get_assoc(End, Seen0, _)
    ->  Seen = Seen0,
        Paths0 = Paths
    ;   put_assoc(End, Seen0, seen, Seen),
        Paths0 = [[End|Before]|Paths]
    ).

                 /*******************************
                 *        TABLED ANSWERS        *
                 *******************************/

% Known maps each tabled answer to a step whose own answers were known before it, or to `shown`.
complete(pending(Goal), Proof, Known0, Known) :-
    (   \+ ground(Goal)
    ->  Proof = proof(Goal, table, []),
        Known = Known0
    ;   get_assoc(Goal, Known0, Step)
    ->  (   Step = proof(_, Reason, Below)
        ->  put_assoc(Goal, Known0, shown(Reason, Below), Known1),
            complete(Step, Proof, Known1, Known)
        ;   Step = shown(Reason, Below),
            ( Below == [] -> Proof = proof(Goal, Reason, []) ; Proof = proof(Goal, repeated, []) ),
            Known = Known0
        )
    ;   list_to_assoc([Goal-seen], Seen),
        justify([Goal], Goal, Seen, [], Known0, Known1),
        complete(pending(Goal), Proof, Known1, Known)
    ).
complete(aggregate(Goal), Proof, Known0, Known) :-
    cases(Goal, Case),
    (   case_proofs(Case, Omitted, Proofs)
    ->  complete(proof(Goal, cases(Omitted), Proofs), Proof, Known0, Known)
    ;   Proof = proof(Goal, test, []),
        Known = Known0
    ),
    !.
complete(proof(Goal, Reason, Pending), proof(Goal, Reason, Proofs), Known0, Known) :-
    foldl(complete, Pending, Proofs, Known0, Known).

% Going depth first could circle for ever. This goes back from the answer breadth first, and accepts
% a step only when all the answers under it have been accepted, which also keeps the proof short.
justify(Frontier, Goal, Seen0, Open0, Known0, Known) :-
    findall(Step-Needs, ( member(Answer, Frontier), step(Answer, Step), findall(N, needs(Step, N), Needs) ), Steps),
    append(Open0, Steps, Open1),
    accept(Open1, Open, Known0, Known1),
    findall([Need], ( member(_-Needs, Steps), member(Need, Needs), \+ get_assoc(Need, Known1, _) ), Wanted),
    foldl(unseen_end, Wanted, Seen0-New, Seen-[]),
    append(New, Next),
    (   get_assoc(Goal, Known1, _)
    ->  Known = Known1
    ;   Next == []
    ->  given_step(Goal, Given),
        put_assoc(Goal, Known1, Given, Known)
    ;   justify(Next, Goal, Seen, Open, Known1, Known)
    ).

accept(Open0, Open, Known0, Known) :-
    foldl(try_step, Open0, Known0-Left, Known1-[]),
    (   same_term(Known0, Known1)
    ->  Open = Left,
        Known = Known1
    ;   accept(Left, Open, Known1, Known)
    ).

try_step(Step-Needs, Known0-Left0, Known-Left) :-
    Step = proof(Answer, _, _),
    (   get_assoc(Answer, Known0, _)
    ->  Known-Left0 = Known0-Left
    ;   forall(member(Need, Needs), get_assoc(Need, Known0, _))
    ->  put_assoc(Answer, Known0, Step, Known),
        Left0 = Left
    ;   Known-Left0 = Known0-[Step-Needs|Left]
    ).

step(Answer, Step) :-
    (   derived_step(Answer, Step)
    *-> true
    ;   given_step(Answer, Step)
    ).

given_step(Answer, proof(Answer, Reason, [])) :-
    functor(Answer, Name, Arity),
    ( extracted(Name/Arity) -> Reason = fact ; Reason = (table) ).

derived_step(Answer, Step) :-
    catch(by_clause(Answer, Step), error(_, _), fail).
derived_step(is_a(Object, Concept), proof(is_a(Object, Concept), inherited, Proofs)) :-
    \+ \+ ( member(Indicator, [is_a/2, kind_of/2]), defined_at(Indicator, _) ),
    solve_all(( is_a(Object, Child), kind_of(Child, Concept) ), Proofs).

needs(pending(Goal), Goal) :-
    ground(Goal).
needs(proof(_, _, Proofs), Goal) :-
    member(Proof, Proofs),
    needs(Proof, Goal).
