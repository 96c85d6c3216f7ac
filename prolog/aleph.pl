:- module(spada_aleph,
          [ aleph_directive/1,          % +Goal
            warn_of_aleph/0
          ]).
:- set_module(base(system)).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(faults).
:- use_module(source).

/** <module> Background files that were written for Aleph

Their clauses are ordinary Prolog. Their directives describe Aleph's search,
which the study does here.
*/

%!  aleph_directive(+Goal) is semidet.

aleph_directive(Goal) :-
    callable(Goal),
    functor(Goal, Name, Arity),
    memberchk(Name/Arity, [modeh/2, modeb/2, mode/2, determination/2, set/2, aleph_set/2]),
    \+ defined_at(Name/Arity, _).

%!  warn_of_aleph is det.
%
%   Note one warning for all of them.

warn_of_aleph :-
    (   source_directive(First, Place, _),
        aleph_directive(First)
    ->  aggregate_all(count, ( source_directive(Goal, _, _), aleph_directive(Goal) ), Count),
        warning(Place, "skipped Aleph's mode declarations, determinations and settings (~D in all)", [Count],
                "They can be removed. The study's 'relation' and 'attribute' lines say what patterns may use.")
    ;   true
    ).
