:- module(spada_calls,
          [ with_checks/2,              % +Body, -Checked
            without_checks/2,           % +Term, -Plain
            checked_call/2,             % +Goal, -Called
            has_open_calls/0,
            forget_checks/0
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/3, maplist/4]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(guard, [refusal/2]).
:- use_module(library/spada, []).
:- use_module(source).

/** <module> Goals that are only known when they run

In `member(R, [near, far]), call(R, X, Y)` the sandbox cannot tell what will be
called. Such an open call is compiled as call(checked(R), X, Y), which asks the
sandbox at the last moment.

Then a predicate must be safe whatever its arguments, and each goal among those
is checked in its own turn. A check of the whole term would not do, since
setarg/3 can change a term after it has been checked.
*/

:- dynamic permitted/4.                 % Name, Arity, Module, its meta-predicate specification or `none`
:- public checked/1, checked/2, checked/3, checked/4, checked/5, checked/6, checked/7.
:- multifile prolog:error_message//1.

prolog:error_message(sandboxed(Indicator)) -->
    [ 'The sandbox does not let a rule file build a call to ~q'-[Indicator] ].

%!  forget_checks is det.

forget_checks :-
    retractall(permitted(_, _, _, _)).

%!  has_open_calls is semidet.
%
%   The rule files could call a predicate without naming it.

has_open_calls :-
    (   source_clause(_, Body, _, _, _)
    ;   source_directive(Body, _, _)
    ),
    Body \== true,
    with_checks(Body, Checked),
    Checked \== Body,
    !.

%!  with_checks(+Body, -Checked) is det.
%
%   Checked is Body with a check at each open call. It must still pass the sandbox.

with_checks(Goal, Checked) :-
    (   is_open(Goal)
    ->  check_later(Goal, Checked)
    ;   compound(Goal),
        Goal =.. [>>, Parameters, Body|Arguments]
    ->  with_checks(Body, Inner),
        Checked =.. [>>, Parameters, Inner|Arguments]
    ;   compound(Goal),
        specification(Goal, Specification)
    ->  Goal =.. [Name|Arguments],
        Specification =.. [_|Kinds],
        (   maplist(argument_with_checks, Kinds, Arguments, New)
        ->  Checked =.. [Name|New]
        ;   check_later(Goal, Checked)
        )
    ;   Checked = Goal
    ).

is_open(Goal) :-
    (   var(Goal)
    ->  true
    ;   Goal = Module:Inner,
        ( var(Module) -> true ; is_open(Inner) )
    ).

check_later(Closure, spada_calls:checked(Closure)).

% This must not depend on what has been imported, since it is first asked before anything is.
specification(Goal, Specification) :-
    Goal \= _:_,
    functor(Goal, Name, Arity),
    \+ defined_at(Name/Arity, _),
    (   module_property(spada, exports(Exports)),
        memberchk(Name/Arity, Exports)
    ->  predicate_property(spada:Goal, meta_predicate(Specification))
    ;   predicate_property(spada_libraries:Goal, meta_predicate(Specification))
    ).

% Fails where the goal of a setof/3 is open, since a check would hide any ^ in it.
argument_with_checks(Kind, Argument, Checked) :-
    (   Kind == ^
    ->  nonvar(Argument),
        (   Argument = Variables^Goal
        ->  Checked = Variables^Inner,
            argument_with_checks(^, Goal, Inner)
        ;   with_checks(Argument, Checked)
        )
    ;   \+ integer(Kind)
    ->  Checked = Argument
    ;   ( Kind == 0 ; is_open(Argument) ; Argument = _>>_ )
    ->  with_checks(Argument, Checked)
    ;   callable(Argument),
        length(Extra, Kind),
        extended(Argument, Extra, Goal),
        with_checks(Goal, Other),
        Other \== Goal
    ->  check_later(Argument, Checked)
    ;   Checked = Argument
    ).

%!  without_checks(+Term, -Plain) is det.
%
%   Plain is Term as the user wrote it.

without_checks(Term, Plain) :-
    (   subsumes_term(spada_calls:checked(_), Term)
    ->  Term = _:checked(Inner),
        without_checks(Inner, Plain)
    ;   compound(Term),
        acyclic_term(Term),
        \+ is_list(Term)
    ->  compound_name_arguments(Term, Name, Arguments),
        maplist(without_checks, Arguments, Plains),
        compound_name_arguments(Plain, Name, Plains)
    ;   Plain = Term
    ).

%!  checked_call(+Goal, -Called) is semidet.
%
%   Goal is an open call, and Called is what it may run in its place.

checked_call(Goal, Called) :-
    (   Goal = Module:Wrapper,
        Extra = []
    ;   Goal =.. [call, Closure|Extra],
        nonvar(Closure),
        Closure = Module:Wrapper
    ),
    Module == spada_calls,
    subsumes_term(checked(_), Wrapper),
    !,
    arg(1, Wrapper, Inner),
    safe_call(Inner, Extra, Called).

checked(Goal) :- run(Goal, []).
checked(Closure, A) :- run(Closure, [A]).
checked(Closure, A, B) :- run(Closure, [A, B]).
checked(Closure, A, B, C) :- run(Closure, [A, B, C]).
checked(Closure, A, B, C, D) :- run(Closure, [A, B, C, D]).
checked(Closure, A, B, C, D, E) :- run(Closure, [A, B, C, D, E]).
checked(Closure, A, B, C, D, E, F) :- run(Closure, [A, B, C, D, E, F]).

run(Closure, Extra) :-
    safe_call(Closure, Extra, Goal),
    call(background:Goal).

safe_call(Closure, Extra, Safe) :-
    strip_module(background:Closure, Module, Plain),
    ( callable(Plain) -> true ; must_be(callable, Plain) ),
    extended(Plain, Extra, Goal),
    (   ( Module == background ; Module == user )   % A goal from the shell's prompt is in `user`.
    ->  safe_goal(Goal, Safe)
    ;   permit(Module, Goal, _),
        Safe = Module:Goal
    ).

extended(Closure, Extra, Goal) :-
    (   Extra == []
    ->  Goal = Closure
    ;   Closure =.. Parts,
        append(Parts, Extra, All),
        Goal =.. All
    ).

safe_goal(Goal, Safe) :-
    (   is_control(Goal)
    ->  control_with_checks(Goal, Safe)
    ;   compound(Goal),
        compound_name_arguments(Goal, >>, [Parameters, Body|Arguments])
    ->  check_later(Body, Inner),
        Safe =.. [>>, Parameters, Inner|Arguments]
    ;   permit(background, Goal, Specification),
        goals_checked_later(Specification, Goal, Safe)
    ).

is_control((_, _)).
is_control((_ ; _)).
is_control((_ -> _)).
is_control((_ *-> _)).

% The constructs themselves stay, so that a cut means what it did.
control_with_checks(Goal, Checked) :-
    (   Goal == !
    ->  Checked = !
    ;   nonvar(Goal),
        is_control(Goal)
    ->  Goal =.. [Name|Parts],
        maplist(control_with_checks, Parts, New),
        Checked =.. [Name|New]
    ;   check_later(Goal, Checked)
    ).

goals_checked_later(Specification, Goal, Checked) :-
    (   Specification == none
    ->  Checked = Goal
    ;   Goal =.. [Name|Arguments],
        Specification =.. [_|Kinds],
        maplist(argument_checked_later, Kinds, Arguments, New),
        Checked =.. [Name|New]
    ).

argument_checked_later(Kind, Argument, Checked) :-
    (   Kind == ^,
        subsumes_term(_^_, Argument)
    ->  Argument = Variables^Goal,
        Checked = Variables^Inner,
        argument_checked_later(^, Goal, Inner)
    ;   ( Kind == ^ ; integer(Kind) )
    ->  check_later(Argument, Checked)
    ;   Checked = Argument
    ).

permit(Module, Goal, Specification) :-
    functor(Goal, Name, Arity),
    (   permitted(Name, Arity, Module, Known)
    ->  Specification = Known
    ;   functor(Any, Name, Arity),
        ( Module == background, compound(Any), specification(Any, Specification) -> true ; Specification = none ),
        goals_checked_later(Specification, Any, Checked),
        (   refusal(Module:Checked, Cause)
        ->  member(Cause-Error, [undefined-existence_error(procedure, Module:Name/Arity), _-sandboxed(Name/Arity)]),
            throw(error(Error, _))
        ;   assertz(permitted(Name, Arity, Module, Specification))
        )
    ).
