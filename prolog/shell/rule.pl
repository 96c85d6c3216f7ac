:- module(spada_rule,
          [ resolve_rule/2,             % +Given, -Rule
            mined_rule/2,               % +Id, -Rule
            object_variables/2,         % +Literals, -Variables
            variable_types/3,           % +Variable, +Literals, -Types
            literal_kind/2,             % +Literal, -Kind
            rule_goals/3,               % +Rule, -AntecedentGoals, -ConsequentGoals
            rule_objects/4,             % +Rule, -References, -Covered, -Examples
            rule_counts/3               % +Rule, -Count, -AntecedentCount
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [exclude/3, include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module('../facts').
:- use_module('../matching').
:- use_module(partial).
:- use_module(results).
:- use_module(schema).

/** <module> Rules, mined or typed

A Rule is rule(Id, Key, Type, Antecedent, Consequent, Names).

  - Id is `typed` unless the user gave an id.
  - Key is the key variable, which ranges over key_objects/2 of Type.
  - The sides are lists of literals, without what is implied: the key's
    type, the `where` atom and the inequalities. A pattern has no Consequent.
  - Names holds Name=Variable for each variable.
*/

:- multifile user:expand_query/4.

% Notes what the user called the variables, warns of partial relations, and leaves the query alone.
user:expand_query(Query, _, Names, _) :-
    nb_setval(spada_query, Query-Names),
    warn_of_partial(Query),
    fail.

%!  resolve_rule(+Given, -Rule) is det.
%
%   Given is an id, (Antecedent => Consequent), or a pattern. Its own
%   variables stay unbound.

resolve_rule(Given, _) :-
    \+ compound(Given),
    \+ integer(Given),
    !,
    complain("A rule is an id, or a term in brackets such as (crosses(X, R) => price(X, high)).", []).
resolve_rule(Given, _) :-
    ( Given = (_ -> _) ; Given = (_ :- _) ),
    !,
    complain("Write a rule with =>, as in (Antecedent => Consequent).", []).
resolve_rule(Id, Rule) :-
    integer(Id),
    !,
    (   mined_rule(Id, Rule)
    ->  true
    ;   schema(mined(_, Rules, _)),
        ( schema(task(subgroups, _, _)) -> Noun = subgroup ; Noun = rule ),
        complain("There is no ~w ~d. The run has ~D.", [Noun, Id, Rules])
    ).
resolve_rule(Given, Rule) :-
    copy_term(Given, Term),
    (   nb_current(spada_query, Saved),
        copy_term(Saved, Query-Typed),
        sub_term(Part, Query),
        Part =@= Term
    ->  Part = Term
    ;   Typed = []
    ),
    (   Term = (Antecedent => Consequent)
    ->  true
    ;   Antecedent = Term,
        Consequent = true
    ),
    comma_list((Antecedent, Consequent), Literals),
    maplist(check_literal, Literals),
    make_rule(typed, Antecedent, Consequent, Typed, Rule),
    check_types(Rule).

%!  mined_rule(+Id, -Rule) is semidet.

mined_rule(Id, Rule) :-
    (   rule(Id, _, Antecedent, Consequent, _, _, _, _, _)
    ->  true
    ;   once(subgroup(Id, _, Antecedent, Target, _, _, _, _)),
        % A partner is matched on its own, and so cannot be a consequent.
        ( Target = (_, _) -> Consequent = true ; Consequent = Target )
    ),
    make_rule(Id, Antecedent, Consequent, [], Rule).

make_rule(Id, Left, Right, Typed, rule(Id, Key, Type, Antecedent, Consequent, Names)) :-
    comma_list(Left, Lefts),
    comma_list(Right, Rights),
    append(Lefts, Rights, Literals),
    (   term_variables(Literals, [Key|Others])
    ->  true
    ;   complain("A rule needs a variable, which starts with a capital letter.", [])
    ),
    variable_types(Key, Literals, Types),
    (   schema(task(_, Type, _)),
        memberchk(Type, Types)
    ->  true
    ;   Types = [Type]
    ->  true
    ;   Types == []
    ->  complain("No one type fits all that the rule says of its first variable.", [])
    ;   complain("The first variable could be of several types. Start with is_a(X, Type).", [])
    ),
    object_variables(Literals, Objects),
    exclude(implied(Key, Type, Objects), Lefts, Antecedent),
    exclude(implied(Key, Type, Objects), Rights, Consequent),
    include(names_one_of([Key|Others]), Typed, Named),
    name_variables([Key|Others], Named, Names).

implied(Key, Type, Objects, Literal) :-
    (   Literal == true
    ;   Literal == is_a(Key, Type)
    ;   schema(task(_, Type, [Where])),
        Literal =.. [Where, Argument],
        Argument == Key
    ;   member(Literal, [One \= Other, One \== Other, dif(One, Other)]),
        among(Objects, One),
        among(Objects, Other),
        One \== Other
    ),
    !.

names_one_of(Variables, _=Variable) :-
    among(Variables, Variable).

name_variables([], Names, Names).
name_variables([Variable|Variables], Names0, Names) :-
    (   member(_=Named, Names0),
        Named == Variable
    ->  Names1 = Names0
    ;   (   member(Name, ['X', 'Y', 'Z', 'W', 'V', 'U'])
        ;   between(1, inf, N),
            atom_concat('V', N, Name)
        ),
        \+ memberchk(Name=_, Names0)
    ->  Names1 = [Name=Variable|Names0]
    ),
    name_variables(Variables, Names1, Names).

%!  literal_kind(+Literal, -Kind) is det.
%
%   Kind is `concept`, `attribute`, `relation`, `number` (behind a binned
%   attribute), or `other`.

literal_kind(Literal, Kind) :-
    (   \+ ( compound(Literal), compound_name_arity(Literal, _, 2) )
    ->  Kind = other
    ;   functor(Literal, Name, _),
        (   Name == is_a
        ->  Kind = concept
        ;   schema(attribute(Name, _, _))
        ->  Kind = attribute
        ;   schema(relation(Name, _, _, _, _))
        ->  Kind = relation
        ;   number_predicate(_, Name)
        ->  Kind = number
        ;   Kind = other
        )
    ).

% A misspelling must not pass for a rule that is never true.
check_literal(Literal) :-
    (   \+ callable(Literal)
    ->  complain("~p is not a literal.", [Literal])
    ;   Literal = is_a(_, Concept),
        ground(Concept),
        \+ concept_type(Concept, _)
    ->  findall(Known, ( schema(type(Known)) ; facts:kind_of(Known, _) ), Concepts),
        suggestion(Concept, Concepts, Text),
        complain("There is no concept ~q. ~w", [Concept, Text])
    ;   literal_kind(Literal, attribute),
        Literal =.. [Name, _, Value],
        ground(Value),
        \+ known_value(Name, Value)
    ->  findall(Known, known_value(Name, Known), Values),
        suggestion(Value, Values, Text),
        complain("~q has no value ~q. ~w", [Name, Value, Text])
    ;   \+ predicate_property(user:Literal, defined)
    ->  functor(Literal, Name, Arity),
        findall(Known, fact_predicate(Known/_), Predicates),
        suggestion(Name, Predicates, Text),
        complain("There is no predicate ~q. ~w", [Name/Arity, Text])
    ;   true
    ).

known_value(Name, Value) :-
    (   schema(class(Name, _, Value, _))
    ;   call(facts:Name, _, Value)
    ).

check_types(rule(_, _, _, Antecedent, Consequent, Names)) :-
    append(Antecedent, Consequent, Literals),
    forall(( member(Name=Variable, Names), variable_types(Variable, Literals, []) ),
           complain("No one type fits all that the rule says of ~w. Check the order of the arguments.", [Name])).

%!  variable_types(+Variable, +Literals, -Types:list) is det.
%
%   Types are those that fit every place where Variable stands.

variable_types(Variable, Literals, Types) :-
    findall(Type,
            ( schema(type(Type)),
              forall(( member(Literal, Literals), object_place(Literal, N, Argument), Argument == Variable ),
                     admits(Literal, N, Type))
            ),
            Types).

object_place(Literal, N, Argument) :-
    literal_kind(Literal, Kind),
    member(Kind-N, [concept-1, attribute-1, number-1, relation-1, relation-2]),
    arg(N, Literal, Argument).

admits(Literal, N, Type) :-
    Literal =.. [Name, _, Second],
    (   Name == is_a
    ->  ( var(Second) -> true ; concept_type(Second, Type) )
    ;   N == 2
    ->  schema(relation(Name, _, Type, _, _))
    ;   (   schema(relation(Name, Type, _, _, _))
        ;   schema(attribute(Name, Type, _))
        ;   number_predicate(Attribute, Name),
            schema(attribute(Attribute, Type, _))
        )
    ).

%!  object_variables(+Literals, -Variables:list) is det.
%
%   Variables stand where a declared predicate takes an object.

object_variables(Literals, Variables) :-
    term_variables(Literals, All),
    include(is_object_in(Literals), All, Variables).

is_object_in(Literals, Variable) :-
    member(Literal, Literals),
    object_place(Literal, _, Argument),
    Argument == Variable,
    !.

%!  rule_goals(+Rule, -AntecedentGoals:list, -ConsequentGoals:list) is det.
%
%   The goals can be called in order once the key is bound. They include
%   the inequalities of object identity.

rule_goals(rule(_, Key, _, Antecedent, Consequent, _), AntecedentGoals, ConsequentGoals) :-
    side_goals(Antecedent, [Key], AntecedentGoals),
    term_variables(Key-Antecedent, Bound),
    side_goals(Consequent, Bound, ConsequentGoals).

% Arithmetic and negation must keep the place that the user gave them.
side_goals(Literals, Bound, Goals) :-
    (   member(Literal, Literals),
        literal_kind(Literal, other)
    ->  Ordered = Literals
    ;   ordered_literals(Literals, Bound, Ordered)
    ),
    with_identity(Ordered, Bound, Nested),
    append(Nested, Goals).

with_identity([], _, []).
with_identity([Literal|Literals], Bound0, [[Goal|Inequalities]|Goals]) :-
    (   literal_kind(Literal, other)
    ->  Goal = user:Literal
    ;   Goal = facts:Literal
    ),
    term_variables(Bound0-Literal, Bound),
    append(Bound0, New, Bound),
    inequalities(New, Bound0, Inequalities),
    with_identity(Literals, Bound, Goals).

inequalities([], _, []).
inequalities([Variable|Variables], Earlier, Goals) :-
    maplist(inequality(Variable), Earlier, Own),
    inequalities(Variables, [Variable|Earlier], Later),
    append(Own, Later, Goals).

inequality(Variable, Other, spada_rule:different(Variable, Other)).

% Two variables may well have the same value or number. Only objects must differ.
:- public different/2.

different(One, Other) :-
    \+ ( One == Other, type_of(One, _) ).

%!  rule_objects(+Rule, -References:list, -Covered:list, -Examples:list) is det.
%
%   Of the References, the antecedent matches Covered, and the whole rule
%   matches Examples.

rule_objects(Rule, References, Covered, Examples) :-
    Rule = rule(Id, Key, Type, Antecedent, Consequent, Names),
    key_objects(Type, References),
    rule_goals(Rule, AntecedentGoals, _),
    matching(References, Key, AntecedentGoals, Covered),
    append(Antecedent, Consequent, Literals),
    rule_goals(rule(Id, Key, Type, Literals, [], Names), Goals, _),
    (   Consequent == []
    ->  Examples = Covered
    ;   matching(Covered, Key, Goals, Examples)
    ).

matching(Objects, Key, Goals, Matching) :-
    pairs_keys_values(Pairs, Objects, Objects),
    covered(Pairs, Key, Goals, Matching).

%!  rule_counts(+Rule, -Count, -AntecedentCount) is det.

rule_counts(Rule, Count, AntecedentCount) :-
    rule_objects(Rule, _, Covered, Examples),
    length(Covered, AntecedentCount),
    length(Examples, Count).
