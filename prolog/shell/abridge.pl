:- module(spada_abridge,
          [ abridged/2                  % +Lines, -Short
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2]).

/** <module> A long proof in a screenful

A path of 500 steps is either 500 lines side by side, or 500 levels deep. Its
start and its end are kept. See display.pl for the form of Lines.
*/

% A proof that is only a little too long is worth more whole.
most_lines(whole, 45).
most_lines(abridged, 26).

%!  abridged(+Lines:list, -Short:list) is det.
%
%   Short is Lines, if they are few enough. Otherwise it says what it leaves out.

abridged(Lines, Short) :-
    (   fits(whole, Lines)
    ->  Short = Lines
    ;   maplist(with_height, Lines, Trees),
        without_middles(1, Trees, Shorter),
        (   member(Depth, [9, 8, 7, 6, 5, 4, 3, 2]),
            maplist(down_to(Depth), Shorter, Short),
            fits(abridged, Short)
        ->  true
        ;   maplist(down_to(1), Shorter, Short)
        )
    ).

fits(Form, Lines) :-
    foldl(add_size, Lines, 0, Size),
    most_lines(Form, Most),
    Size =< Most.

add_size(line(_, _, Children), Size0, Size) :-
    Size1 is Size0 + 1,
    foldl(add_size, Children, Size1, Size).

with_height(line(Text, Note, Children), tree(Height, Text, Note, Trees)) :-
    maplist(with_height, Children, Trees),
    foldl(taller, Trees, 0, Below),
    Height is Below + 1.

taller(tree(Height, _, _, _), Height0, Most) :-
    Most is max(Height, Height0).

without_middles(Depth, Trees, Lines) :-
    length(Trees, Count),
    (   Count > 12
    ->  length(First, 5),
        length(Last, 3),
        append(First, Rest, Trees),
        once(append(_, Last, Rest)),
        maplist(without_middle(Depth), First, Start),
        maplist(without_middle(Depth), Last, End),
        Skipped is Count - 8,
        gap(Skipped, [], Gap),
        append([Start, [Gap], End], Lines)
    ;   maplist(without_middle(Depth), Trees, Lines)
    ).

without_middle(Depth, Tree, Line) :-
    Tree = tree(Height, Text, Note, Trees),
    Deeper is Depth + 1,
    (   Depth == 4,
        Height > 5
    ->  last_levels(Tree, Last),
        without_middles(Deeper, [Last], Lines),
        Skipped is Height - 3,
        gap(Skipped, Lines, Line)
    ;   without_middles(Deeper, Trees, Lines),
        Line = line(Text, Note, Lines)
    ).

last_levels(Tree, Last) :-
    Tree = tree(Height, _, _, Trees),
    (   Height =< 3
    ->  Last = Tree
    ;   Below is Height - 1,
        Tallest = tree(Below, _, _, _),
        memberchk(Tallest, Trees),
        last_levels(Tallest, Last)
    ).

gap(Steps, Children, line(Text, "", Children)) :-
    format(string(Text), "... ~D more steps", [Steps]).

down_to(Depth, line(Text, Note, Children), line(Text, Note, Kept)) :-
    (   Depth > 1
    ->  Less is Depth - 1,
        maplist(down_to(Less), Children, Kept)
    ;   Children == []
    ->  Kept = []
    ;   Kept = [line("...", "", [])]
    ).
