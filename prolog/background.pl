:- module(spada_background,
          [ compile_background/2,       % +Trust, +Extracted
            start_background/0,
            directive_goal/2,           % -Goal, -Place
            runnable_clause/4,          % ?Head, -Body, -Names, -Place
            library_predicate/1,        % ?Name/Arity
            unload_background/0
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [flatten/2, member/2]).
:- use_module(library(prolog_code), [comma_list/2, pi_head/2]).
:- use_module(aleph).
:- use_module(calls).
:- use_module(facts).
:- use_module(faults).
:- use_module(guard).
:- use_module(source).
:- use_module(library/spada, []).

/** <module> The user's clauses, made runnable

All rule files share the module `background`, so two files that add to one
predicate give the union. Each fact predicate has one clause there that
calls the module `facts`; rule files may add others, but cannot take a fact
away. Trust is `sandboxed` or `trusted`.
*/

:- dynamic
    checked_clause/4,                   % Place, Head, Body, Names
    checked_directive/2.                % Goal, Place
:- multifile user:file_search_path/2.

user:file_search_path(library, Directory) :-
    module_property(spada_background, file(File)),
    file_directory_name(File, Here),
    atom_concat(Here, '/library', Directory).

%!  unload_background is det.

unload_background :-
    abolish_all_tables,
    findall(Name/Arity, local_predicate(Name/Arity), Indicators),
    forall(( member(Indicator, Indicators),
             pi_head(Indicator, Head),
             predicate_property(background:Head, tabled)
           ),
           untable(background:Indicator)),
    forall(member(Name/Arity, Indicators),
           ( functor(Head, Name, Arity),
             (   predicate_property(background:Head, dynamic),
                 \+ predicate_property(background:Head, imported_from(_))
             ->  retractall(background:Head)
             ;   abolish(background:Name/Arity)
             )
           )),
    retractall(checked_clause(_, _, _, _)),
    retractall(checked_directive(_, _)),
    forget_checks,
    forget_sources,
    forget_faults.

local_predicate(Name/Arity) :-
    current_predicate(background:Name/Arity),
    \+ current_predicate(system:Name/Arity).

%!  compile_background(+Trust, +Extracted:list) is det.
%
%   Compile the recorded clauses and check them, but run nothing. They see
%   the fact predicates in Extracted.

compile_background(Trust, Extracted) :-
    set_prolog_flag(warn_override_implicit_import, false),
    forall(( member(Indicator, Extracted) ; defined_at(Indicator, _) ), dynamic(background:Indicator)),
    forall(member(Indicator, Extracted), bridge(Indicator)),
    forall(( source_directive(Directive, Place, _), declaration(Directive) ),
           attempt(declare(Directive, Place, Trust), Place)),
    forall(( Trust == sandboxed, source_clause(Head, Body, Names, Place, _) ), add_checks(Head, Body, Names, Place)),
    forall(runnable_clause(Head, Body, _, Place), attempt(compile_clause(Head, Body, Place), Place)),
    warn_of_aleph,
    check_clauses(Trust),
    forall(directive_goal(Goal, Place), check_directive(Trust, Goal, Place)).

% Tabling calls the predicate of a mode itself, so no check could be put before that call.
add_checks(Head, Body, Names, Place) :-
    (   Body \== true,
        Head \== '$aggregation',
        with_checks(Body, Checked),
        Checked \== Body
    ->  assertz(checked_clause(Place, Head, Checked, Names))
    ;   true
    ).

%!  runnable_clause(?Head, -Body, -Names, -Place) is nondet.
%
%   As source_clause/5, but Body is the one that is compiled. Whatever
%   runs a body must take it from here, or it would escape the sandbox.

runnable_clause(Head, Body, Names, Place) :-
    copy_term_nat(Head, Written),
    source_clause(Written, Plain, Own, Place, _),
    (   single_sided(Place),
        nonvar(Head)
    ->  functor(Head, Name, Arity),
        functor(General, Name, Arity),
        once(source_clause(General, _, _, Place, _)),
        subsumes_term(General, Head)
    ;   true
    ),
    (   checked_clause(Place, Other, Checked, Named)
    ->  Head-Body-Names = Other-Checked-Named
    ;   Head-Body-Names = Written-Plain-Own
    ).

%!  start_background is semidet.
%
%   Run the directives that are goals, and work out is_a/2. Fails if there
%   is an error, now or from before.

start_background :-
    \+ has_errors,
    forall(checked_directive(Goal, Place), run_directive(Goal, Place)),
    close_taxonomy,
    \+ has_errors.

attempt(Goal, Place) :-
    catch(Goal, Error, ( error_text(Error, Text), fault(Place, "~w", [Text]) )).

bridge(Indicator) :-
    pi_head(Indicator, Head),
    public(facts:Indicator),
    compile_clause(Head, facts:Head, nowhere).

compile_clause(Head, Body, Place) :-
    (   open_taxonomy(Head, Open)
    ->  (   single_sided(Place)
        ->  fault(Place, "is_a/2 and kind_of/2 must list their answers, which a => clause cannot do", [])
        ;   true
        ),
        assertz(background:(Open :- Body), Reference)
    ;   single_sided(Place)
    ->  assertz(background:(?=>(Head, Body)), Reference)
    ;   assertz(background:(Head :- Body), Reference)
    ),
    assertz(compiled_from(Reference, Place)).

                 /*******************************
                 *           TAXONOMY           *
                 *******************************/

% is_a/2 holds for every ancestor. Where rule files add to is_a/2 or kind_of/2, their clauses
% go into tabled predicates, whose answers then become plain facts.

open_taxonomy(Head, Open) :-
    taxonomy(Head, Open),
    \+ \+ ( taxonomy(Any, _), source_clause(Any, _, _, _, _) ).

taxonomy(is_a(Object, Concept), '$is_a'(Object, Concept)).
taxonomy(kind_of(Concept, Parent), '$kind_of'(Concept, Parent)).

connect_taxonomy :-
    forall(open_taxonomy(Head, Open),
           ( pi_head(Indicator, Open),
             table(background:Indicator),
             assertz(background:(Head :- Open))
           )),
    (   open_taxonomy(is_a(Object, Concept), Open)
    ->  % Going down from a known concept lets one concept be defined as the negation of another.
        assertz(background:(Open :- (   nonvar(Concept)
                                    ->  kind_of(Child, Concept), is_a(Object, Child)
                                    ;   is_a(Object, Child), kind_of(Child, Concept)
                                    )))
    ;   true
    ).

close_taxonomy :-
    forall(( open_taxonomy(Head, _),
             pi_head(Indicator, Head),
             ( defined_at(Indicator, Place) -> true ; Place = nowhere ),
             format(string(What), "~q", [Indicator]),
             run_guarded(findall(Head, background:Head, Answers), Place, What)
           ),
           ( retractall(background:Head),
             msort(Answers, Sorted),
             forall(member(Answer, Sorted), store_taxonomy(Answer, Place))
           )).

store_taxonomy(Answer, Place) :-
    (   ground(Answer)
    ->  assertz(background:Answer)
    ;   goal_text(Answer, Text),
        fault(Place, "the answer ~w leaves a variable unbound", [Text],
              "A name that starts with a capital letter is a variable, unless it is in 'quotes'.")
    ).

                 /*******************************
                 *          DIRECTIVES          *
                 *******************************/

declaration(Directive) :-
    callable(Directive),
    functor(Directive, Name, 1),
    memberchk(Name, [discontiguous, dynamic, encoding, meta_predicate, multifile, style_check, table, use_module]).

declare(use_module(Library), Place, Trust) :-
    !,
    (   ( Trust == trusted ; safe_library(Library) )
    ->  use_module(background:Library)
    ;   sandbox_fault(Place, "load ~q", [Library])
    ).
declare(Directive, Place, Trust) :-
    Directive =.. [Kind, Argument],
    (   memberchk(Kind, [dynamic, meta_predicate, multifile, table])
    ->  forall(declared(Argument, Specification), declare(Kind, Specification, Place, Trust))
    ;   true
    ).

declared(Argument, Specification) :-
    must_be(nonvar, Argument),
    (   Argument = (Specifications as Options)
    ->  declared(Specifications, One),
        Specification = (One as Options)
    ;   comma_list(Argument, Parts),
        flatten(Parts, Flat),
        member(Specification, Flat)
    ).

declare(Kind, Specification, Place, Trust) :-
    declared_head(Specification, Head),
    pi_head(Indicator, Head),
    (   ( Head = _:_ ; reserved(Indicator) )
    ->  fault(Place, "~q is not a predicate of the rule files", [Indicator])
    ;   taxonomy(Head, _)
    ->  true
    ;   Kind == (table)
    ->  dynamic(background:Indicator),
        table(background:Specification),
        forall(table_aggregation(Head, Goal), assertz(source_clause('$aggregation', Goal, [], Place, _))),
        (   ( defined_at(Indicator, _) ; fact_predicate(Indicator) ; Trust == trusted )
        ->  true
        ;   findall(Name, defined_at(Name/_, _), Known),
            functor(Head, Missing, _),
            fault(Place, "~q is tabled, but has no clauses", [Indicator], nearest(Missing, Known, predicates))
        )
    ;   dynamic(background:Indicator),
        (   Kind == (meta_predicate)
        ->  meta_predicate(background:Specification)
        ;   true
        )
    ).

declared_head(Specification, Head) :-
    must_be(callable, Specification),
    (   Specification = (Plain as _)
    ->  declared_head(Plain, Head)
    ;   ( Specification = _/_ ; Specification = _//_ )
    ->  pi_head(Specification, Head)
    ;   Head = Specification
    ).

% The lattice and partial-order modes name a predicate that tabling will call.
table_aggregation(Head, Goal) :-
    compound(Head),
    arg(_, Head, Mode),
    compound(Mode),
    member(Mode-Arity, [lattice(Named)-3, po(Named)-2]),
    (   atom(Named)
    ->  functor(Goal, Named, Arity)
    ;   subsumes_term(_/_, Named)
    ->  pi_head(Named, Goal)
    ;   type_error(predicate_indicator, Named)
    ).

%!  directive_goal(-Goal, -Place) is nondet.
%
%   A directive that is not a declaration runs Goal.

directive_goal(Goal, Place) :-
    source_directive(Directive, DirectivePlace, Layout),
    \+ declaration(Directive),
    \+ aleph_directive(Directive),
    layout_place(DirectivePlace, Layout, Place),
    (   ( Directive = initialization(Inner) ; Directive = initialization(Inner, _) )
    ->  Goal = Inner
    ;   Goal = Directive
    ).

run_directive(Goal, Place) :-
    (   ( run_guarded(background:Goal, Place, "this directive") ; has_errors )
    ->  true
    ;   fault(Place, "this directive failed", [])
    ).

                 /*******************************
                 *            SAFETY            *
                 *******************************/

check_clauses(Trust) :-
    connect_taxonomy,
    forall(source_goal(Goal, Place), check_defined(Goal, Place)),
    forall(( Trust == sandboxed,
             source_clause(Head, Body, _, Place, Layout),
             Body \== true,
             ( checked_clause(Place, Head, Checked, _) -> true ; Checked = Body )
           ),
           check_safe(Body, Checked, Place, Layout)).

check_directive(Trust, Goal, Place) :-
    forall(body_goal(Goal, _, Inner, _), check_defined(Inner, Place)),
    (   Trust == sandboxed
    ->  with_checks(Goal, Checked),
        check_safe(Goal, Checked, Place, _)
    ;   Checked = Goal
    ),
    assertz(checked_directive(Checked, Place)).

% The sandbox names a call deep inside a library. The user knows only the innermost goal that they wrote.
check_safe(Body, Checked, Place, Layout) :-
    (   refusal(Checked, Cause)
    ->  (   body_goal(Body, Layout, Goal, GoalLayout),
            with_checks(Goal, Part),
            refusal(Part, Own)
        ->  layout_place(Place, GoalLayout, GoalPlace),
            report_refusal(Own, Goal, GoalPlace)
        ;   report_refusal(Cause, Body, Place)
        )
    ;   true
    ).

report_refusal(Cause, Qualified, Place) :-
    strip_module(Qualified, _, Goal),
    functor(Goal, Name, Arity),
    (   Cause == forbidden
    ->  sandbox_fault(Place, "call ~q", [Name/Arity])
    ;   Cause == unknown_goal
    ->  sandbox_fault(Place, "call ~q with arguments that it cannot check", [Name/Arity])
    ;   has_errors
    ->  true
    ;   fault(Place, "this calls a predicate that is not defined", [])
    ).

sandbox_fault(Place, Format, Arguments) :-
    format(string(Action), Format, Arguments),
    fault(Place, "the sandbox does not let a rule file ~w", [Action],
          "Nothing was run. If you trust this study, give --trust.").

check_defined(Goal, Place) :-
    functor(Goal, Name, Arity),
    (   (   Goal = _:_
        ;   current_predicate(background:Name/Arity)
        ;   \+ library_predicate(Name/Arity),       % library(ugraphs) has another reachable/3.
            predicate_property(spada_libraries:Goal, visible)
        )
    ->  true
    ;   undefined_hint(Name, Arity, Hint),
        fault(Place, "~q is not defined", [Name/Arity], Hint)
    ).

%!  library_predicate(?Indicator) is nondet.

library_predicate(Indicator) :-
    module_property(spada, exports(Exports)),
    member(Indicator, Exports).

undefined_hint(Name, Arity, Hint) :-
    findall(Known, ( fact_predicate(Known) ; defined_at(Known, _) ; library_predicate(Known) ), Indicators),
    (   library_predicate(Name/Arity)
    ->  Hint = "Load it with a line at the top of the file:  :- use_module(library(spada))."
    ;   memberchk(Name/Other, Indicators)
    ->  format(string(Hint), "There is ~q, with another number of arguments.", [Name/Other])
    ;   findall(Known, ( member(Known/_, Indicators) ; member(Known, [findall, forall, aggregate_all, member]) ),
                Names),
        Hint = nearest(Name, Names, predicates)
    ).
