:- module(spada_faults,
          [ fault/3,                    % +Place, +Format, +Arguments
            fault/4,                    % +Place, +Format, +Arguments, +Hint
            warning/4,                  % +Place, +Format, +Arguments, +Hint
            has_errors/0,
            forget_faults/0,
            take_faults/1,              % -Faults
            error_text/2,               % +Error, -Text
            goal_text/2,                % +Goal, -Text
            printable/2                 % +Text, -Printable
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/3]).

/** <module> Faults in rule files

Faults are gathered, so that one run reports them all. A fault is
fault(Severity, Place, Message, Hint).

  - Place is at(File, Offset), in characters, or `nowhere`.
  - Hint is a string, or nearest(Name, Known, Plural) for a misspelling.
*/

:- dynamic noted/1, taken/1.

%!  fault(+Place, +Format, +Arguments) is det.
%!  fault(+Place, +Format, +Arguments, +Hint) is det.
%!  warning(+Place, +Format, +Arguments, +Hint) is det.
%
%   Note a fault. After an error, but not a warning, the run will stop.

fault(Place, Format, Arguments) :-
    note(error, Place, Format, Arguments, "").

fault(Place, Format, Arguments, Hint) :-
    note(error, Place, Format, Arguments, Hint).

warning(Place, Format, Arguments, Hint) :-
    note(warning, Place, Format, Arguments, Hint).

note(Severity, Place, Format, Arguments, Hint) :-
    format(string(Message), Format, Arguments),
    Fault = fault(Severity, Place, Message, Hint),
    (   noted(Fault)
    ->  retractall(taken(Fault))        % A reply may be stored, and used without those before it.
    ;   assertz(noted(Fault))
    ).

%!  has_errors is semidet.
%!  forget_faults is det.

has_errors :-
    once(noted(fault(error, _, _, _))).

forget_faults :-
    retractall(noted(_)),
    retractall(taken(_)).

%!  take_faults(-Faults:list) is det.
%
%   Faults holds those noted since the last call.

take_faults(Faults) :-
    findall(Fault, ( noted(Fault), \+ taken(Fault), assertz(taken(Fault)) ), Faults).

%!  error_text(+Error, -Text:string) is det.
%
%   Text says what Error means. A rule file can throw any term, and
%   Prolog's own translation runs the ~@ goals that some terms hold,
%   so only known errors are translated.

error_text(error(Formal, _), Text) :-
    nonvar(Formal),
    formal_text(Formal, Format, Arguments),
    !,
    format(string(Text), Format, Arguments).
error_text(Error, Text) :-
    format(string(Text), "~W was thrown", [Error, [quoted(true), max_depth(8)]]).

formal_text(instantiation_error, "a variable has no value yet", []).
formal_text(type_error(evaluable, Name/_), "~q is not a number", [Name]).
formal_text(type_error(Type, Value), "expected ~w, but found ~q", [Type, Value]).
formal_text(domain_error(Domain, Value), "expected ~w, but found ~q", [Domain, Value]).
formal_text(evaluation_error(zero_divisor), "division by zero", []).
formal_text(evaluation_error(What), "the arithmetic result is ~w", [What]).
formal_text(existence_error(procedure, _:Indicator), "~q is not defined", [Indicator]).
formal_text(existence_error(matching_rule, Qualified), "no => clause matches ~w", [Text]) :-
    strip_module(Qualified, _, Goal),
    goal_text(Goal, Text).
formal_text(sandboxed(Indicator), "the sandbox does not let a rule file build a call to ~q", [Indicator]).
formal_text(too_early(Indicator), "~q cannot be used while the file is still being read", [Indicator]).
formal_text(existence_error(Kind, What), "there is no ~w ~q", [Kind, What]).
formal_text(permission_error(Action, Kind, What), "no permission to ~w ~w ~q", [Action, Kind, What]).
formal_text(syntax_error(What), "~w", [Text]) :-
    (   atom(What)
    ->  atomic_list_concat(Words, '_', What),
        atomic_list_concat(Words, ' ', Text)
    ;   Text = What
    ).

%!  goal_text(+Goal, -Text:string) is det.
%
%   Text is Goal as one would type it, with _ for a variable that occurs once.

goal_text(Goal, Text) :-
    copy_term(Goal, Copy, _),
    numbervars(Copy, 0, _, [singletons(true)]),
    format(string(Text), "~W", [Copy, [quoted(true), numbervars(true), spacing(next_argument)]]).

%!  printable(+Text, -Printable:atom) is det.
%
%   Printable spells out the control characters in Text, which a terminal would obey.

printable(Text, Printable) :-
    atom_codes(Text, Codes),
    maplist(printable_code, Codes, Parts),
    atomic_list_concat(Parts, Printable).

printable_code(Code, Part) :-
    (   ( Code < 0x20, Code \== 0'\n, Code \== 0'\t ; between(0x7f, 0x9f, Code) )
    ->  format(atom(Part), "\\x~|~`0t~16r~2+", [Code])
    ;   char_code(Part, Code)
    ).
