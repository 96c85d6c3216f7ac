:- module(spada_shell,
          [ open_study/2                % +Folder, +Trust
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- autoload(library(process), [process_create/3, process_kill/1, process_wait/2]).
:- use_module(background).
:- use_module(conditions).
:- use_module(facts).
:- use_module(faults).
:- use_module(guard, [set_limits/3]).
:- use_module(source).
:- use_module(shell/batch).
:- use_module(shell/schema, [complain/2, extracted/1, load_schema/1, schema/1]).
:- use_module(shell/results, [open_results/1]).
:- reexport(shell/commands).
:- reexport(shell/help, [help/0, help/1]).
:- reexport(shell/missing).
:- reexport(shell/results, [rule/9, subgroup/8, unjudged/4, verdict/4]).
:- reexport(shell/why).

/** <module> A study at the toplevel

At the prompt, a declared predicate is its stored answers, which are what the
engines counted. The user's own clauses are in the module `background`.

Only a folder's data/ is read here, and none of it is run unchecked. To pick up
an edit, `spada shell STUDY` has Python write a new folder, so the shell and the
miner get their facts in one and the same way.
*/

:- dynamic staging/2, imported/1.
:- multifile prolog:make_hook/2, prolog:message//1, user:message_hook/3, spada_results:mine_hook/0.

%!  open_study(+Folder, +Trust) is det.
%
%   Trust is `sandboxed` or `trusted`.

open_study(Folder, Trust) :-
    load_folder(Folder, Trust, _),
    spada_help:banner(Lines),
    print_message(banner, spada_lines(Lines)).

% The entry point of `spada shell`. Command, if there is one, writes the folder anew.
:- public start/0.

start :-
    current_prolog_flag(argv, Arguments),
    append(_, [spada, Folder, Trust|Command], Arguments),
    !,
    (   Command == []
    ->  true
    ;   assertz(staging(Command, Folder-Trust))
    ),
    (   catch(load_folder(Folder, Trust, []), Error, ( print_message(error, Error), fail ))
    ->  true
    ;   halt(1)
    ),
    spada_help:banner(Lines),
    forall(member(Line, Lines), format("~w~n", [Line])),
    nl,
    flush_output,
    (   stream_property(user_input, tty(true))
    ->  true
    ;   answer_input,
        halt(0)
    ).

% With nowhere to write its answers, the shell ends as the other commands do.
user:message_hook(Message, Kind, _) :-
    memberchk(Kind, [error, warning]),
    acyclic_term(Message),
    sub_term(Error, Message),
    subsumes_term(error(io_error(write, _), context(_, _)), Error),
    Error = error(io_error(_, Stream), context(_, Cause)),
    catch(( Stream == user_output ; stream_property(Stream, alias(user_output)) ), error(_, _), fail),
    (   Cause == 'Broken pipe'
    ->  halt(141)
    ;   format(user_error, "spada: error: cannot write the output: ~w~n", [Cause]),
        halt(1)
    ).

prolog:message(spada_lines(Lines)) -->
    { atomic_list_concat(Lines, '\n', Text) },
    [ '~w'-[Text] ].

% If the rule files have Errors, the stored answers are loaded without them.
load_folder(Folder, Trust, Errors) :-
    forall(retract(imported(Indicator)), abolish(user:Indicator)),
    unload_background,
    data_file(Folder, 'schema.pl', Schema),
    load_schema(Schema),
    data_file(Folder, 'facts.pl', Facts),
    load_facts(Facts),
    data_file(Folder, 'rules.pl', Rules),
    open_results(Rules),
    load_background(Folder, Trust, Found),
    forall(fact_predicate(Indicator), offer(facts, Indicator)),
    forall(defined_at(Indicator, _), offer(background, Indicator)),
    forall(library_predicate(Indicator), offer(spada, Indicator)),
    Errors = Found.

data_file(Folder, Name, Path) :-
    atomic_list_concat([Folder, data, Name], /, Path).

load_background(Folder, Trust, Errors) :-
    schema(limit(seconds, Seconds)),
    schema(limit(stack, Megabytes)),
    set_limits(Trust, Seconds, Megabytes),
    findall(Indicator, ( fact_predicate(Indicator), extracted(Indicator) ), Extracted),
    forall(schema(rule_file(Name, Copy)),
           ( file_base_name(Copy, Base),
             atom_concat('background/', Base, Relative),
             data_file(Folder, Relative, Path),
             read_source(Name, Path, condition_holds(Trust, Extracted), _)
           )),
    compile_background(Trust, Extracted),
    ignore(start_background),
    take_faults(Faults),
    findall(Text,
            ( member(fault(error, Place, Message, Hint), Faults), fault_text(Place, Message, Hint, Text) ),
            Errors),
    (   Errors == []
    ->  true
    ;   unload_background,
        forall(( member(Text, Errors), printable(Text, Line) ), format(user_error, "~w~n", [Line]))
    ).

fault_text(Place, Message, Hint, Text) :-
    (   place_line(Place, File, Line)
    ->  format(string(Where), "~w:~d", [File, Line])
    ;   Where = spada
    ),
    (   string(Hint),
        Hint \== ""
    ->  format(string(Text), "~w: error: ~w~n~w", [Where, Message, Hint])
    ;   format(string(Text), "~w: error: ~w", [Where, Message])
    ).

offer(Module, Indicator) :-
    (   current_predicate(user:Indicator)
    ->  true
    ;   export(Module:Indicator),
        user:import(Module:Indicator),
        assertz(imported(Indicator))
    ).

prolog:make_hook(after, _) :-
    (   \+ staging(_, _)
    ->  format("A finished run does not change. To try out edits, use: spada shell STUDY~n")
    ;   restage(facts)
    ->  format("The facts and the background's answers are up to date.~n")
    ;   print_message(warning, spada_lines(["Nothing has changed: the shell keeps the facts and rules that it had."]))
    ).

spada_results:mine_hook :-
    staging(_, _),
    (   restage(rules)
    ->  true
    ;   complain("The study could not be mined.", [])
    ).

restage(Goal) :-
    staging([Program|Arguments0], Folder-Trust),
    append(Arguments0, [Folder, Trust, Goal], Arguments),
    flush_output,
    process_create(Program, Arguments, [stdin(null), process(Process)]),
    catch(process_wait(Process, Status), Error, ( catch(process_kill(Process), _, true), throw(Error) )),
    Status == exit(0),
    load_folder(Folder, Trust, []).
