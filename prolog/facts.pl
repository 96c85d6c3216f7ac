:- module(spada_facts,
          [ load_facts/1,               % +File
            load_neighbours/2,          % +Name, +File
            index_facts/0,
            fact_predicate/1,           % ?Name/Arity
            reserved/1,                 % +Name/Arity
            for_terms_in/2              % +File, :Action
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).

/** <module> The study's facts

Facts live in the module `facts`. A facts file holds a dynamic/1 directive
for each predicate, then ground facts. It is read as data and never
consulted: that is five times faster, and nothing in it can run.
*/

:- meta_predicate for_terms_in(+, 1).
:- dynamic fact_predicate/1, neighbours/3.
:- set_module(facts:base(system)).

%!  fact_predicate(?Indicator) is nondet.
%
%   The loaded facts declare Indicator, though it may have no facts.

%!  load_facts(+File) is det.
%
%   Replace the facts by those in File.
%
%   @error domain_error if File holds anything but facts.

load_facts(File) :-
    forall(retract(fact_predicate(Name/Arity)),
           ( functor(Head, Name, Arity),
             retractall(facts:Head)
           )),
    retractall(neighbours(_, _, _)),
    keeping_atoms(for_terms_in(File, store)).

% Every new atom is in a fact, so to look for unused ones again and again would be in vain.
keeping_atoms(Goal) :-
    current_prolog_flag(agc_margin, Margin),
    setup_call_cleanup(set_prolog_flag(agc_margin, 0), Goal, set_prolog_flag(agc_margin, Margin)).

store(Term) :-
    functor(Term, Name, Arity),
    (   fact_predicate(Name/Arity)
    ->  assertz(facts:Term)
    ;   Term == (:- encoding(utf8))
    ->  true
    ;   Term = (:- dynamic(Declared/Count)),
        atom(Declared),
        integer(Count),
        \+ reserved(Declared/Count)
    ->  dynamic(facts:Declared/Count),
        assertz(fact_predicate(Declared/Count))
    ;   domain_error(fact, Term)
    ).

%!  load_neighbours(+Name, +File) is det.
%
%   Give the symmetric relation Name/2 the pairs in File, which holds
%   Object-row(Other, ...) in order. In every mode it answers as its
%   facts would, in a third of their memory.

load_neighbours(Name, File) :-
    keeping_atoms(for_terms_in(File, store_row(Name))),
    Head =.. [Name, Object, Other],
    assertz(( facts:Head :- (   var(Object),
                                nonvar(Other)
                            ->  neighbours(Other, Name, Row),
                                arg(_, Row, Object)
                            ;   neighbours(Object, Name, Row),
                                arg(_, Row, Other)
                            )
            )).

store_row(Name, Object-Row) :-
    assertz(neighbours(Object, Name, Row)).

%!  index_facts is det.
%
%   Prolog makes an index when a call first needs it. Make those on first
%   arguments now, so that they do not count against a rule's time.

index_facts :-
    forall(( fact_predicate(Name/Arity), functor(Head, Name, Arity), arg(1, Head, '') ), ignore(facts:Head)).

%!  reserved(+Indicator) is semidet.
%
%   Indicator is built in, is a form of clause, or is a hook that Prolog
%   would call on its own.

reserved(Name/Arity) :-
    (   current_predicate(system:Name/Arity)
    ->  true
    ;   sub_atom(Name, 0, _, _, $)
    ->  true
    ;   member(Name, [:, :-, ?-, =>, ?=>, -->, '[|]', term_expansion, goal_expansion])
    ->  true
    ;   current_predicate(user:Name/Arity),
        functor(Head, Name, Arity),
        predicate_property(user:Head, multifile)
    ).

%!  for_terms_in(+File, :Action) is det.
%
%   Call Action once on each term of the UTF-8 File.

for_terms_in(File, Action) :-
    setup_call_cleanup(open(File, read, In, [encoding(utf8)]),
                       for_terms_on(In, Action),
                       close(In)).

for_terms_on(In, Action) :-
    repeat,
    read_term(In, Term, [module(system), quasi_quotations(_)]),
    (   Term == end_of_file
    ->  !
    ;   call(Action, Term)
    ->  fail
    ).
