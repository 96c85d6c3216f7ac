:- module(spada_batch,
          [ answer_input/0
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).

/** <module> Queries from a pipe

The toplevel would take the next query for the key that asks for more solutions.
*/

%!  answer_input is det.
%
%   Write every solution of each query on standard input, until it ends.

answer_input :-
    prompt(_, ''),
    repeat,
    catch(read_term(user_input, Query, [module(user), variable_names(Names)]), Error, ( report(Error), fail )),
    (   Query == end_of_file
    ->  !
    ;   ignore(user:expand_query(Query, _, Names, _)),
        catch(answer(Query, Names), error(Formal, Context), report(Formal, Context)),
        nl,
        flush_output,
        fail
    ).

% Only the failure of a write is told better by its context. The others would bring a backtrace.
report(Formal, Context) :-
    (   subsumes_term(io_error(write, _), Formal)
    ->  print_message(error, error(Formal, Context))
    ;   report(error(Formal, _))
    ).

report(Error) :-
    flush_output,
    print_message(error, Error).

answer(Query, Names) :-
    (   catch(user:Query, Ball, rethrow(Ball))
    *-> write_solution(Names)
    ;   format("~Nfalse.~n")
    ),
    fail.
answer(_, _).

rethrow(Ball) :-
    (   ( Ball = error(_, _) ; Ball = unwind(_) )
    ->  throw(Ball)
    ;   print_message(warning, unhandled_exception(Ball))
    ).

write_solution(Names) :-
    findall(Text,
            ( member(Name=Value, Names),
              nonvar(Value),
              \+ sub_atom(Name, 0, _, _, '_'),
              copy_term(Value, Copy, _),
              numbervars(Copy, 0, _),
              format(string(Text), "~w = ~W",
                     [Name, Copy, [quoted(true), numbervars(true), spacing(next_argument), priority(699)]])
            ),
            Texts),
    (   Texts == []
    ->  format("~Ntrue.~n")
    ;   atomic_list_concat(Texts, ', ', Line),
        format("~N~w.~n", [Line])
    ).
