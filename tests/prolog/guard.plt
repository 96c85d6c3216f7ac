:- use_module('../../prolog/guard').

deep(N) :- M is N + 1, deep(M), M > 0.

:- begin_tests(guard, [setup(set_limits(sandboxed, 0.5, 16))]).

test(bindings_come_back, X-Outcome == 3-true) :- guarded(X is 1 + 2, Outcome).
test(failure_is_no_fault, Outcome == false) :- guarded(fail, Outcome).
test(a_catch_cannot_swallow_the_time_limit, Cause-Step == seconds(0.5)-7) :-
    guarded(( progress(7), repeat, catch(( repeat, fail ), _, fail) ), stopped(Cause, Step, _)).
test(each_step_has_the_full_time, Outcome == true) :-
    guarded(forall(between(1, 8, Step), ( progress(Step), sleep(0.1) )), Outcome).
test(recursion_meets_the_stack_limit, Cause == stack(16)) :- guarded(deep(0), stopped(Cause, _, _)).
test(aggregation_is_allowed, fail) :- refusal(aggregate_all(count, member(_, [a]), _), _).
test(files_are_refused, Cause == forbidden) :- refusal(findall(S, open(f, read, S), _), Cause).

:- end_tests(guard).
