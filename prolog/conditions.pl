:- module(spada_conditions,
          [ condition_holds/4           % +Trust, +Extracted, +Condition, +Place
          ]).
:- set_module(base(system)).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module(calls, []).
:- use_module(guard).
:- use_module(source).

/** <module> The conditions of `:- if`

They are decided while a file is read, before any clause is compiled or checked.
So the clauses that have been read are interpreted, and each built-in goal is
checked as it is reached.
*/

%!  condition_holds(+Trust, +Extracted:list, +Condition, +Place) is semidet.
%
%   Extracted lists the predicates that come from layers and tables. They
%   exist, but have no facts yet. An error is noted as a fault.

condition_holds(Trust, Extracted, Condition, Place) :-
    run_guarded(holds(Condition, Trust-Extracted), Place, "this condition").

holds(Goal, _) :-
    must_be(callable, Goal),
    fail.
holds((First, Second), Setting) :-
    !,
    holds(First, Setting),
    holds(Second, Setting).
holds((Either ; Or), Setting) :-
    !,
    (   subsumes_term((_ -> _), Either)
    ->  Either = (If -> Then),
        ( holds(If, Setting) -> holds(Then, Setting) ; holds(Or, Setting) )
    ;   ( holds(Either, Setting) ; holds(Or, Setting) )
    ).
holds((If -> Then), Setting) :-
    !,
    ( holds(If, Setting) -> holds(Then, Setting) ).
holds(\+ Goal, Setting) :-
    !,
    \+ holds(Goal, Setting).
holds(catch(Goal, Ball, Recovery), Setting) :-
    !,
    catch(holds(Goal, Setting), Ball, holds(Recovery, Setting)).
holds(!, _) :-
    !,
    throw(error(too_early(!/0), _)).
holds(current_predicate(Name/Arity), _-Extracted) :-
    !,
    (   member(Name/Arity, Extracted)
    ;   defined_at(Name/Arity, _)
    ;   current_predicate(system:Name/Arity)
    ).
holds(exists_source(Library), sandboxed-_) :-
    !,
    safe_library(Library),
    exists_source(Library).
holds(Goal, Trust-Extracted) :-
    functor(Goal, Name, Arity),
    (   memberchk(Name/Arity, Extracted)
    ->  throw(error(too_early(Name/Arity), _))
    ;   defined_at(Name/Arity, _)
    ->  source_clause(Goal, Body, _, _, _),
        holds(Body, Trust-Extracted)
    ;   Trust == trusted
    ->  call(spada_libraries:Goal)
    ;   spada_calls:checked(spada_libraries:Goal)
    ).
