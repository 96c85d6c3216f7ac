:- module(spada_partial,
          [ partial_notice/1,           % -Lines
            warn_of_partial/1           % +Term
          ]).
:- set_module(base(system)).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(schema).

/** <module> Relations of which a run kept only the pairs that it needed

The mined rules and their objects are exact on those pairs. Any other use of
such a relation gets a warning.
*/

:- multifile prolog:message//1.

%!  partial_notice(-Lines:list(string)) is det.

partial_notice(Lines) :-
    (   setof(Name, Source^Target^top_partial(Name, Source, Target), Names)
    ->  atomic_list_concat(Names, ', ', List),
        format(string(Line), "Partial, with only the pairs that the run needed: ~w. Mine with --all-facts for all.",
               [List]),
        Lines = [Line]
    ;   Lines = []
    ).

top_partial(Name, Source, Target) :-
    schema(partial(Relation, Source, Target)),
    relation_path(Relation, Source, Target, [Top|_]),
    (   Relation == Top
    ->  Name = Top
    ;   \+ schema(partial(Top, Source, Target)),
        atom_concat('some under ', Top, Name)
    ).

%!  warn_of_partial(+Term) is det.
%
%   A relation can be named as a goal, or as the argument of one.

warn_of_partial(Term) :-
    (   setof(Name, Part^( sub_term(Part, Term), names_partial(Part, Name) ), Names)
    ->  flush_output,
        print_message(warning, spada_partial(Names))
    ;   true
    ).

names_partial(Part, Name) :-
    (   compound(Part)
    ->  compound_name_arity(Part, Name, _)
    ;   atom(Part),
        Name = Part
    ),
    once(schema(partial(Name, _, _))).

prolog:message(spada_partial(Names)) -->
    { atomic_list_concat(Names, ', ', List) },
    [ 'The run kept only some pairs of ~w, so this answer may lack others.'-[List], nl,
      'For all of them, open the shell on the study, or mine it with --all-facts.'
    ].
