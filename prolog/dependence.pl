:- module(spada_dependence,
          [ mentioned/2,                % +Names, -Mentioned
            summary/4,                  % -Name, -Hash, -Mentioned, -Traits
            order_is_free/0,
            is_repeatable/0
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module(background, [directive_goal/2]).
:- use_module(facts, [fact_predicate/1]).
:- use_module(source).

/** <module> What the rules' answers can depend on

Unless it has an open call (see calls.pl), a sandboxed clause can call no
predicate of the study whose name it does not mention.
*/

%!  mentioned(+Names:list, -Mentioned:ordset) is det.
%
%   Mentioned holds those of Names that a clause or a directive mentions.

mentioned(Names, Mentioned) :-
    name_set(Names, Known),
    findall(Name,
            ( ( source_clause(Head, Body, _, _, _), Term = Head-Body ; source_directive(Term, _, _) ),
              mentions(Term, Known, Name)
            ),
            Found),
    sort(Found, Mentioned).

name_set(Names, Set) :-
    trie_new(Set),
    forall(member(Name, Names), ignore(trie_insert(Set, Name, true))).

mentions(Term, Known, Name) :-
    symbol(Term, Written, _),
    (   memberchk(Written, [is_a, kind_of, connected_through])
    ->  member(Name, [Written, is_a, kind_of])  % They are worked out together, and the library calls is_a/2.
    ;   Name = Written
    ),
    trie_lookup(Known, Name, _).

symbol(Term, Name, Arity) :-
    (   compound(Term)
    ->  (   compound_name_arity(Term, Name, Arity)
        ;   arg(_, Term, Argument),
            symbol(Argument, Name, Arity)
        )
    ;   atom(Term),
        Name = Term,
        Arity = 0
    ).

%!  summary(-Name, -Hash, -Mentioned:ordset, -Traits:ordset) is nondet.
%
%   The compiled clauses of a predicate called Name have Hash, wherever they
%   stand, and mention the predicates of the study in Mentioned. The
%   directives count as a predicate called `:-`. Traits holds:
%
%     - `state`, if they can change what later goals find;
%     - `global`, if they use global variables, which last for one request;
%     - `arithmetic`, if they can evaluate a term;
%     - `naming`, if they can make up a name, such as that of a function;
%     - `unsteady`, if they can print, or answer differently another time.

summary(Name, Hash, Mentioned, Traits) :-
    findall(Indicator, defined_at(Indicator, _), Defined),
    findall(Other, ( member(Other/_, Defined) ; fact_predicate(Other/_) ), Names),
    name_set(Names, Known),
    member(Name/Arity, [(:-)/1|Defined]),
    % To table a predicate is not to call it, so declarations mention nothing here.
    findall(Other, ( part(Name/Arity, clause(Head, Body)), mentions(Head-Body, Known, Other) ), Others),
    sort(Others, Mentioned),
    findall(Trait, ( part(Name/Arity, Part), trait(Part, Trait) ), Found),
    sort(Found, Traits),
    with_output_to(string(Text), forall(part(Name/Arity, Part), ( write_canonical(Part), nl ))),
    variant_sha1(Text, Hash).

part((:-)/1, directive(Directive)) :-
    source_directive(Directive, _, _).
part((:-)/1, clause([], Goal)) :-
    directive_goal(Goal, _).
part(Name/Arity, clause(Head, Body)) :-
    functor(Head, Name, Arity),
    source_clause(Head, Body, _, _, _).
part(Name/Arity, single_sided) :-
    functor(Head, Name, Arity),
    once(( single_sided(Place), source_clause(Head, _, _, Place, _) )).

%!  order_is_free is semidet.
%
%   The compiled rules prove the same of an object, in the same time and
%   stack, whichever objects came before it in the thread.

order_is_free :-
    \+ source_directive(table(_), _, _),
    is_repeatable.

%!  is_repeatable is semidet.
%
%   To prove a goal once more changes nothing, and prints nothing.

is_repeatable :-
    \+ ( source_clause(_, Body, _, _, _),
         Body \== true,
         trait(clause([], Body), Trait),
         memberchk(Trait, [state, global, unsteady])
       ).

% Tables end with the thread that guarded/2 makes, unless they are shared.
trait(directive(table(Specification)), Trait) :-
    symbol(Specification, Name, 0),
    memberchk(Name-Trait, [shared-state, sum-arithmetic]).
% These are sought by name, for an unsteady goal may call them out of sight.
trait(clause(_, Body), state) :-
    symbol(Body, Name, _),
    memberchk(Name, [assert, asserta, assertz, retract, retractall]).
trait(clause(Head, Body), unsteady) :-
    symbol(Head-Body, Name, Arity),
    memberchk(Name/Arity, [random/1, random_float/0, cputime/0, realtime/0, (:)/2]).
trait(clause(_, Body), Trait) :-
    Body \== true,
    body_goal(Body, _, Goal, _),
    functor(Goal, Name, Arity),
    predicate_property(background:Goal, implementation_module(Module)),
    Module \== background,
    (   Name == (>>),
        Arity > 2                       % body_goal/4 does not look inside this form.
    ->  Trait = unsteady
    ;   goals(Known, Names),
        memberchk(Name, Names)
    ->  Trait = Known
    ;   libraries(Known, Modules),
        memberchk(Module, Modules)
    ->  Trait = Known
    ;   Trait = unsteady
    ),
    Trait \== plain.

% Whatever is not listed is unsteady, so a new built-in is never taken on trust.
goals(plain,
      [ ',', ;, ->, *->, \+, !, true, fail, false, not, call, once, ignore, forall, catch, throw, repeat,
        findall, bagof, setof, tnot, =, \=, ==, \==, @<, @>, @=<, @>=, =@=, \=@=, compare, subsumes_term,
        var, nonvar, atom, atomic, number, integer, float, string, compound, callable, is_list, ground,
        arg, copy_term, term_variables, length, between, succ, plus, sort, msort, keysort,
        member, memberchk, append, atom_length, string_length, atom_number, number_codes, number_string,
        setarg, nb_setarg
      ]).
goals(state, [assert, asserta, assertz, retract, retractall]).
goals(global, [b_getval, b_setval, nb_getval, nb_setval, nb_current]).
goals(arithmetic, [is, <, >, =<, >=, =:=, =\=]).
goals(naming,
      [ =.., functor, atom_chars, atom_codes, atom_concat, atom_string, atomic_list_concat, char_code, sub_atom,
        downcase_atom, upcase_atom, split_string, string_chars, string_codes, string_concat, sub_string
      ]).

libraries(plain, [spada, apply, assoc, dif, ordsets, pairs, rbtrees, sort, ugraphs, yall]).
libraries(arithmetic, [aggregate, error, heaps, lists, solution_sequences]).
