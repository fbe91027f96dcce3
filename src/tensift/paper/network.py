"""A friendship network from an edge list, and the triangles of a connected part of it."""

from collections import Counter, defaultdict
from pathlib import Path

from tensift.errors import InputError
from tensift.ising.hypergraphs import Edge
from tensift.tables import read_table

Friends = dict[str, set[str]]

MOST_TRIANGLES = 1_000_000


def read_triangles(path: Path, users: int | None) -> list[Edge]:
    """The triangles among `users` connected users, or among all, with users numbered from 0.

    Users in no triangle are left out, since the model says nothing of them.
    """
    friends = read_friends(path)
    triangles = _triangles(friends, path)
    if users is not None:
        kept = _connected_users(friends, Counter(u for t in triangles for u in t), users)
        triangles = [triangle for triangle in triangles if kept.issuperset(triangle)]
    names = sorted({user for triangle in triangles for user in triangle})
    if len(names) < 4:
        raise InputError(
            f"{path} has too few triangles for a 3-tensor model: they join only {len(names)} of "
            "the users kept. Its first two columns must name the two ends of each friendship."
        )
    number = {name: i for i, name in enumerate(names)}
    return sorted(tuple(sorted(number[user] for user in triangle)) for triangle in triangles)


def read_friends(path: Path) -> Friends:
    # A header, if there is one, reads as one more friendship, which is in no triangle.
    table = read_table(path, header=False)
    if table.shape[1] < 2:
        raise InputError(f"{path} needs two columns, which name the two ends of each friendship.")
    friends = defaultdict(set)
    for row, one, other in table.iloc[:, :2].itertuples():
        if not one or not other:
            raise InputError(
                f"{path}, row {row}: the first two columns must hold the two names of a "
                "friendship. Remove any column of row numbers."
            )
        if one != other:
            friends[one].add(other)
            friends[other].add(one)
    return dict(friends)


def _triangles(friends: Friends, path: Path) -> list[tuple[str, str, str]]:
    later = {user: {friend for friend in own if friend > user} for user, own in friends.items()}
    triangles: list[tuple[str, str, str]] = []
    for a, own in later.items():
        triangles += [(a, b, c) for b in own for c in own & later[b]]
        if len(triangles) > MOST_TRIANGLES:
            raise InputError(
                f"{path} has more than {MOST_TRIANGLES:,} triangles. Use a part of it."
            )
    return triangles


def _connected_users(friends: Friends, degrees: Counter[str], count: int) -> set[str]:
    """Search breadth first among users in triangles, from one of median degree, friends by name.

    If that user's component is too small, the search starts from the next one in order of degree.
    """
    ranked = sorted(degrees, key=lambda user: (degrees[user], user))
    best: list[str] = []
    seen: set[str] = set()
    for start in ranked[len(ranked) // 2 :] + ranked[: len(ranked) // 2]:
        if start in seen or len(best) >= count:
            continue
        reached = [start]
        seen.add(start)
        for user in reached:
            new = sorted(f for f in friends[user] if f in degrees and f not in seen)
            reached += new
            seen.update(new)
        best = max(best, reached, key=len)
    return set(best[:count])
