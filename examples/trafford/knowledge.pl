% The areas are neighbours, or have a neighbour in common.
close_to(X, Y) :-
    adjacent_to(X, Y).
close_to(X, Y) :-
    adjacent_to(X, Z),
    adjacent_to(Z, Y),
    Y \= X.

% The area and the town centre are each within a walk of the tram, or each within a walk of the train.
can_reach(X, Centre) :-
    near(X, Start),
    member(Mode, [tram, train]),
    is_a(Start, Mode),
    served_by(Centre, End),
    is_a(End, Mode).
