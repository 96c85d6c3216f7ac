:- module(spada_source,
          [ read_source/4,              % +File, +Path, :Holds, -Loads
            forget_sources/0,
            source_clause/5,            % ?Head, ?Body, ?Names, ?Place, ?Layout
            source_directive/3,         % ?Goal, ?Place, ?Layout
            single_sided/1,             % ?Place
            compiled_from/2,            % ?ClauseReference, ?Place
            defined_at/2,               % ?Name/Arity, -Place
            source_goal/2,              % -Goal, -Place
            body_goal/4,                % +Body, ?Layout, -Goal, -GoalLayout
            argument_layout/3,          % +N, ?Layout, -ArgumentLayout
            layout_place/3,             % +Place, ?Layout, -Place
            place_line/3                % +Place, -File, -Line
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [include/3]).
:- use_module(library(lists), [append/3, flatten/2, member/2, nth1/3]).
:- use_module(facts, [reserved/1]).
:- use_module(faults).

/** <module> Rule files as they were written

Reading a rule file runs only the conditions of `:- if`. It records each clause
and directive with its variable names, its Place (see faults.pl) and its
Layout, which is what read_term/3 calls subterm positions. The checks and the
explanations both work from these records.
*/

:- meta_predicate read_source(+, +, 2, -).
:- dynamic source_clause/5, source_directive/3, single_sided/1, compiled_from/2, line_of/2, operator/2.
:- dynamic branch/2.                    % Innermost first: `taken`, `waiting` or `passed`, and the Place of its if.
:- set_module(background:base(system)).
:- op(200, fy, spada_modes:(#)).

%!  source_clause(?Head, ?Body, ?Names, ?Place, ?Layout) is nondet.
%!  source_directive(?Goal, ?Place, ?Layout) is nondet.
%
%   Layout is that of Body or Goal, and is unbound where it is not known.

%!  single_sided(?Place) is nondet.
%
%   The clause at Place is Head, Guard => Rest. Its Body is (Guard, !, Rest).

%!  compiled_from(?ClauseReference, ?Place) is nondet.
%
%   Filled in by background.pl, so that a backtrace can name a line.

%!  forget_sources is det.

forget_sources :-
    retractall(source_clause(_, _, _, _, _)),
    retractall(source_directive(_, _, _)),
    retractall(compiled_from(_, _)),
    retractall(single_sided(_)),
    retractall(line_of(_, _)),
    forall(retract(operator(Type, Name)), op(0, Type, background:Name)).

%!  read_source(+File, +Path, :Holds, -Loads:list) is det.
%
%   Record the UTF-8 text at Path under the name File. Loads holds
%   Name-Place for each other rule file that it asks for.
%   call(Holds, Condition, Place) decides each `:- if`.

read_source(File, Path, Holds, Loads) :-
    setup_call_cleanup(open(Path, read, In, [encoding(utf8), bom(false), newline(posix)]),
                       findall(Load, ( next_term(In, File, Holds, Term), record(Term, Load) ), Loads),
                       close(In)),
    forall(retract(branch(_, Place)), fault(Place, "this ':- if' has no ':- endif.'", [])).

next_term(In, File, Holds, term(Term, Names, Place, Layout)) :-
    Options = [ variable_names(Names), subterm_positions(Layout), term_position(Position),
                singletons(Singletons), quasi_quotations(_)
              ],
    repeat,
    stream_property(In, position(Start)),
    catch(read_term(In, Term, [module(background)|Options]),
          error(syntax_error(What), Where),
          (   mode_declaration(In, Start, Options, Term)
          ->  true
          ;   \+ is_skipping,
              syntax_fault(File, What, Where),
              fail
          )),
    (   Term == end_of_file
    ->  !, fail
    ;   stream_position_data(char_count, Position, Offset),
        stream_position_data(line_count, Position, Line),
        Place = at(File, Offset),
        assertz(line_of(Place, Line)),
        \+ conditional(Term, Holds, Place),
        \+ is_skipping,
        warn_of_singletons(Singletons, Place)
    ).

% Aleph writes #type for a constant. Whether this reads or not, it ends where the first try did.
mode_declaration(In, Start, Options, (:- Mode)) :-
    stream_property(In, position(End)),
    set_stream_position(In, Start),
    call_cleanup(catch(read_term(In, Term, [module(spada_modes)|Options]), error(syntax_error(_), _), fail),
                 set_stream_position(In, End)),
    member(Mode, [modeh(_, _), modeb(_, _), mode(_, _)]),
    subsumes_term((:- Mode), Term),
    Term = (:- Mode).

is_skipping :-
    once(branch(State, _)),
    State \== taken.

conditional(Term, Holds, Place) :-
    member(Directive, [if(_), elif(_), else, endif]),
    subsumes_term((:- Directive), Term),
    !,
    Term = (:- Directive),
    (   Directive = if(Condition)
    ->  ( is_skipping -> State = passed ; decide(Holds, Condition, Place, State) ),
        asserta(branch(State, Place))
    ;   retract(branch(Before, Opened))
    ->  (   Directive == endif
        ->  true
        ;   ( Directive = elif(Condition) -> true ; Condition = true ),
            ( Before == waiting -> decide(Holds, Condition, Place, State) ; State = passed ),
            asserta(branch(State, Opened))
        )
    ;   functor(Directive, Name, _),
        fault(Place, "this ':- ~w' has no ':- if' above it", [Name])
    ).

decide(Holds, Condition, Place, State) :-
    (   call(Holds, Condition, Place)
    ->  State = taken
    ;   State = waiting
    ).

syntax_fault(File, What, Where) :-
    arg(4, Where, Offset),
    (   syntax_advice(What, Cause, Hint)
    ->  true
    ;   error_text(error(syntax_error(What), _), Cause),
        Hint = ""
    ),
    fault(at(File, Offset), "syntax error: ~w", [Cause], Hint).

syntax_advice(operator_expected, "something is missing here",
              "Look for a missing comma or bracket, or a missing full stop on the line above.").
syntax_advice(cannot_start_term, "a term cannot start or end here",
              "Look for a bracket that is not closed, or a stray comma.").
syntax_advice(end_of_clause, "the clause ends too soon",
              "Look for a bracket that is not closed, or a comma before the full stop.").
syntax_advice(end_of_file, "the last clause does not end", "End it with a full stop.").
syntax_advice(end_of_file_in_quoted(_), "a quotation mark is never closed",
              "Inside quotes, write an apostrophe twice: 'O''Brien'.").

warn_of_singletons(Singletons, Place) :-
    include(unmarked, Singletons, Unmarked),
    forall(member(Name=_, Unmarked),
           warning(Place, "the variable ~w occurs only once in this clause", [Name],
                   "If it is not misspelt, write _ in its place.")).

unmarked(Name=_) :-
    \+ sub_atom(Name, 0, _, _, '_').

% Succeeds only for the files that a directive loads.
record(term(Term, Names, Place, Layout), Load) :-
    (   nonvar(Term),
        ( Term = (:- Goal) ; Term = (?- Goal) )
    ->  argument_layout(1, Layout, GoalLayout),
        record_directive(Goal, Place, GoalLayout, Load)
    ;   catch(record_clause(Term, Names, Place, Layout), error(_, _),
              fault(Place, "this is not a clause", [])),
        fail
    ).

record_directive(Goal, Place, Layout, Load) :-
    (   var(Goal)
    ->  fault(Place, "this directive is only a variable", []),
        fail
    ;   loads(Goal, Specifications)
    ->  flatten([Specifications], Flat),
        member(Specification, Flat),
        (   nonvar(Specification),
            ( atom(Specification) ; string(Specification) ; Specification = _/_ )
        ->  format(atom(Name), "~w", [Specification]),
            Load = Name-Place
        ;   assertz(source_directive(use_module(Specification), Place, Layout)),
            library_operators(Specification, Operators),
            declare_operators(Operators, Place),
            fail
        )
    ;   Goal = op(_, _, _)
    ->  declare_operators([Goal], Place),
        fail
    ;   Goal = module(_, Exports)       % All rule files share one module.
    ->  declare_operators(Exports, Place),
        fail
    ;   assertz(source_directive(Goal, Place, Layout)),
        fail
    ).

loads(consult(Files), Files).
loads(ensure_loaded(Files), Files).
loads(include(Files), Files).
loads(use_module(Files), Files).
loads(use_module(Files, _), Files).
loads([File|Files], [File|Files]).

% The rest of the file needs them now, but the library is not loaded until it has been allowed.
library_operators(Specification, Exports) :-
    subsumes_term(library(_), Specification),
    catch(( absolute_file_name(Specification, Path, [extensions([pl]), access(read)]),
            setup_call_cleanup(open(Path, read, In, [encoding(utf8)]), module_header(In, Exports), close(In))
          ),
          error(_, _),
          fail).

module_header(In, Exports) :-
    read_term(In, Term, [module(system), quasi_quotations(_)]),
    (   subsumes_term((:- encoding(_)), Term)
    ->  module_header(In, Exports)
    ;   Term = (:- module(_, Exports))
    ).

declare_operators(Declarations, Place) :-
    forall(( is_list(Declarations),
             member(op(Priority, Type, Names), Declarations),
             flatten([Names], Flat),
             member(Name, Flat)
           ),
           catch(( must_be(atom, Name),
                   op(Priority, Type, background:Name),
                   assertz(operator(Type, Name))
                 ),
                 Error,
                 ( error_text(Error, Text), fault(Place, "~w", [Text]) ))).

record_clause(Term, Names, Place, Layout) :-
    must_be(callable, Term),
    clause_parts(Term, Layout, Head, Body, BodyLayout),
    must_be(callable, Head),
    functor(Head, Name, Arity),
    (   Name/Arity == (',')/2
    ->  fault(Place, "a comma stands where a full stop or ':-' should", [])
    ;   Name/Arity == (:)/2
    ->  fault(Place, "a rule file cannot add clauses to another module", [])
    ;   reserved(Name/Arity)
    ->  fault(Place, "~q is built into Prolog, and cannot be defined again", [Name/Arity],
              "Choose another name.")
    ;   assertz(source_clause(Head, Body, Names, Place, BodyLayout)),
        ( Term = (_ => _) -> assertz(single_sided(Place)) ; true )
    ).

clause_parts((Head :- Body), Layout, Head, Body, BodyLayout) :-
    !,
    argument_layout(2, Layout, BodyLayout).
clause_parts((Left => Rest), Layout, Head, Body, BodyLayout) :-
    !,
    argument_layout(2, Layout, RestLayout),
    arg(1, Layout, From),
    AfterGuard = term_position(From, _, _, _, [_, RestLayout]),
    (   subsumes_term((_, _), Left)
    ->  Left = (Head, Guard),
        Body = (Guard, !, Rest),
        argument_layout(1, Layout, LeftLayout),
        argument_layout(2, LeftLayout, GuardLayout),
        BodyLayout = term_position(From, _, _, _, [GuardLayout, AfterGuard])
    ;   Head-Body-BodyLayout = Left-(!, Rest)-AfterGuard
    ).
clause_parts((Left --> Right), _, Head, Body, _) :-
    !,
    dcg_translate_rule((Left --> Right), Clause),
    clause_parts(Clause, _, Head, Body, _).
clause_parts(Head, _, Head, true, _).

%!  defined_at(?Indicator, -Place) is nondet.
%
%   Place is that of the first clause for Indicator.

defined_at(Name/Arity, Place) :-
    (   ground(Name/Arity)
    ->  true
    ;   findall(N/A, ( source_clause(Any, _, _, _, _), functor(Any, N, A) ), All),
        sort(All, Indicators),
        member(Name/Arity, Indicators)
    ),
    functor(Head, Name, Arity),
    once(source_clause(Head, _, _, Place, _)).

%!  source_goal(-Goal, -Place) is nondet.
%
%   A clause of the rule files calls Goal at Place.

source_goal(Goal, Place) :-
    source_clause(_, Body, _, ClausePlace, Layout),
    Body \== true,
    body_goal(Body, Layout, Goal, GoalLayout),
    layout_place(ClausePlace, GoalLayout, Place).

%!  body_goal(+Body, ?Layout, -Goal, -GoalLayout) is nondet.
%
%   Body calls Goal, perhaps through a meta-predicate such as findall/3.
%   Inner goals come before the goal that holds them.

body_goal(Body, Layout, Goal, GoalLayout) :-
    callable(Body),
    (   inner_goal(Body, N, Inner),
        argument_layout(N, Layout, InnerLayout),
        body_goal(Inner, InnerLayout, Goal, GoalLayout)
    ;   Body \= _^_,
        Goal = Body,
        GoalLayout = Layout
    ).

inner_goal(_^Inner, 2, Inner) :-
    !.
inner_goal(_>>Inner, 2, Inner) :-
    !.
inner_goal(Goal, N, Inner) :-
    Goal \= _:_,
    functor(Goal, Name, Arity),
    \+ defined_at(Name/Arity, _),
    meta_specification(Goal, Specification),
    arg(N, Specification, Kind),
    arg(N, Goal, Closure),
    callable(Closure),
    (   ( Kind == ^ ; integer(Kind), Closure = _>>_ )
    ->  Inner = Closure
    ;   integer(Kind),
        Closure \= _:_,
        length(Extra, Kind),
        Closure =.. Parts,
        append(Parts, Extra, All),
        Inner =.. All
    ).

% Asked of `background`, the question would import a library predicate there for good.
meta_specification(Goal, Specification) :-
    functor(Goal, Name, Arity),
    (   current_predicate(background:Name/Arity)
    ->  predicate_property(background:Goal, meta_predicate(Specification))
    ;   predicate_property(spada_libraries:Goal, meta_predicate(Specification))
    ).

:- set_module(spada_libraries:base(system)).

%!  argument_layout(+N, ?Layout, -ArgumentLayout) is det.

argument_layout(N, Layout, ArgumentLayout) :-
    (   var(Layout)
    ->  true
    ;   Layout = parentheses_term_position(_, _, Inner)
    ->  argument_layout(N, Inner, ArgumentLayout)
    ;   Layout = term_position(_, _, _, _, Arguments),
        nth1(N, Arguments, Found)
    ->  ArgumentLayout = Found
    ;   true
    ).

%!  layout_place(+ClausePlace, ?Layout, -Place) is det.

layout_place(at(File, Start), Layout, at(File, Offset)) :-
    (   var(Layout)
    ->  Offset = Start
    ;   arg(1, Layout, Offset)
    ).

%!  place_line(+Place, -File, -Line) is det.
%
%   The clause or directive that holds Place starts on Line.

place_line(at(File, Offset), File, Line) :-
    (   line_of(at(File, Offset), Found)
    ->  Line = Found
    ;   aggregate_all(max(Found), ( line_of(at(File, Start), Found), Start =< Offset ), Line)
    ->  true
    ;   Line = 1
    ).
