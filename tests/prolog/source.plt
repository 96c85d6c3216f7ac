:- use_module('../../prolog/facts').
:- use_module('../../prolog/faults').
:- use_module('../../prolog/lint').
:- use_module('../../prolog/source').

with_file(Text, File) :-
    tmp_file_stream(utf8, File, Out),
    write(Out, Text),
    close(Out).

read_text(Text, Loads, Faults) :-
    forget_sources,
    forget_faults,
    with_file(Text, File),
    read_source(k, File, [Condition, _]>>Condition, Loads),
    check_bindings(r/2),
    take_faults(Faults).

:- begin_tests(source).

test(reading_goes_on_after_a_syntax_error, Heads == [p(1), p(3)]) :-
    read_text("p(1).\np(2.\np(3).", _, [fault(error, _, _, _)]),
    findall(Head, source_clause(Head, _, _, _, _), Heads).

test(goals_inside_aggregates_have_places, Place == at(k, 19)) :-
    read_text("p(L) :- findall(X, q(X), L).", _, []),
    once(source_goal(q(_), Place)).

test(other_files_are_reported_and_not_loaded, Names == [a, 'b/c']) :-
    read_text(":- [a, b/c, library(lists)].", Loads, []),
    pairs_keys(Loads, Names).

test(a_test_after_its_generator_is_no_fault) :-
    read_text("r(A, B) :- ( p(A, B) ; q(B) ), A \\= B, \\+ p(B, _).", _, []).

test(a_test_before_its_generator_is_one, Place == at(k, 11)) :-
    read_text("r(A, B) :- A \\= B, p(A, B).", _, [fault(error, Place, _, _)]).

test(a_facts_file_cannot_hold_a_rule, error(domain_error(fact, _))) :-
    with_file(":- dynamic(p/1).\np(_) :- halt.", File),
    load_facts(File).

test(loading_facts_replaces_them, all(X == [2])) :-
    forall(member(Text, [":- dynamic(p/1).\np(1).", ":- dynamic(p/1).\np(2)."]),
           ( with_file(Text, File), load_facts(File) )),
    call(facts:p, X).

:- end_tests(source).
