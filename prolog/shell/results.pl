:- module(spada_results,
          [ open_results/1,             % +File
            need_results/0,
            rule/9,                     % ?Id, ?Level, ?Antecedent, ?Consequent, ?Count,
                                        % ?AntecedentCount, ?Support, ?Confidence, ?Lift
            subgroup/8,                 % ?Id, ?Level, ?Description, ?Target, ?Count, ?Quality, ?Value, ?Overall
            verdict/4,                  % ?Id, ?PValue, ?IsFinding, ?Reason
            evidence/4,                 % ?Id, ?Kind, ?Heading, ?Paragraphs
            unjudged/4                  % ?Id, ?Objects, ?LowestConfidence, ?HighestConfidence
          ]).
:- set_module(base(system)).
:- use_module('../facts').
:- use_module(schema).

/** <module> The mined rules, as facts

A run can have a million rules, so they are loaded when first asked for.
*/

:- dynamic rule/9, subgroup/8, verdict/4, evidence/4, unjudged/4, waiting/1.
:- multifile mine_hook/0.

%!  rule(?Id, ?Level, ?Antecedent, ?Consequent, ?Count, ?AntecedentCount,
%!       ?Support, ?Confidence, ?Lift) is nondet.
%!  verdict(?Id, ?PValue, ?IsFinding, ?Reason) is nondet.
%!  unjudged(?Id, ?Objects, ?LowestConfidence, ?HighestConfidence) is nondet.
%
%   The rows of rules.csv. A blank cell is `none`. The first variable of
%   Antecedent is the key.

%!  subgroup(?Id, ?Level, ?Description, ?Target, ?Count, ?Quality, ?Value, ?Overall) is nondet.
%
%   Target is the partner of an association. Otherwise it is the target's
%   literal or, for a number, that of its highest class.

%!  evidence(?Id, ?Kind, ?Heading, ?Paragraphs) is nondet.
%
%   The effect and the test of a finding or a rule shown, in words.

%!  open_results(+File) is det.

open_results(File) :-
    retractall(waiting(_)),
    assertz(waiting(File)),
    forall(result(Head), ( retractall(Head), assertz((Head :- need_results, Head)) )),
    (   schema(mined(_, Rules, _)),
        Rules < 2000
    ->  need_results
    ;   true
    ).

result(rule(_, _, _, _, _, _, _, _, _)).
result(subgroup(_, _, _, _, _, _, _, _)).
result(verdict(_, _, _, _)).
result(evidence(_, _, _, _)).
result(unjudged(_, _, _, _)).

%!  need_results is det.
%
%   Load the rules, after mining them if the shell is on a study.

need_results :-
    (   schema(mined(_, _, _))
    ->  true
    ;   mine_hook
    ->  true
    ;   complain("This study has not been mined.", [])
    ),
    (   waiting(File)
    ->  transaction(( forall(result(Head), retractall(Head)),
                      for_terms_in(File, store),
                      retractall(waiting(_))
                    ))
    ;   true
    ).

% The sides of a rule get called, so they may hold nothing but facts and inequalities.
store(Term) :-
    (   (   (   Term = rule(_, _, Antecedent, Consequent, _, _, _, _, _)
            ;   Term = subgroup(_, _, Antecedent, Consequent, _, _, _, _)
            )
        ->  plain((Antecedent, Consequent))
        ;   result(Term)
        )
    ->  assertz(Term)
    ;   complain("The folder's rules are damaged: ~W", [Term, [quoted(true), max_depth(6)]])
    ).

plain(Goal) :-
    nonvar(Goal),
    (   Goal = (First, Rest)
    ->  plain(First),
        plain(Rest)
    ;   Goal = (_ \= _)
    ->  true
    ;   functor(Goal, Name, Arity),
        fact_predicate(Name/Arity)
    ).
