% A tram stop is within a walk of the area.
on_tram_line(X) :-
    near(X, Stop),
    is_a(Stop, tram).

% The areas are neighbours, or have a neighbour in common.
close_to(X, Y) :-
    adjacent_to(X, Y).
close_to(X, Y) :-
    adjacent_to(X, Z),
    adjacent_to(Z, Y),
    Y \= X.

% From the area, one can walk to a tram stop and ride to a town centre that has one too.
can_reach(X, Centre) :-
    on_tram_line(X),
    served_by(Centre, Stop),
    is_a(Stop, tram).
