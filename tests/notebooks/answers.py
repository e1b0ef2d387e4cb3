"""What students might write in place of each exercise's solution.

A tuple holds pieces of the solution, each followed by its replacement. A string is a whole body.
"""

MISTAKES = {
    "joint_probability": [
        ("path[t - 1], path[t]", "path[t], path[t - 1]"),
        (" * emission[path[0], x[0]]", ""),
        ("start[path[0]]", "start[0]"),
        ("range(1, len(x))", "range(1, len(start) + 1)"),
        ("*=", "+="),
    ],
    "forward": [
        ("alpha[t - 1] @ transition", "transition @ alpha[t - 1]"),
        ("x[t]", "x[t - 1]"),
        ("len(start)))", "emission.shape[1]))"),
        ("start * emission[:, x[0]]", "start"),
        ("x[0]", "0"),
    ],
    "backward": [
        ("x[t + 1]", "x[t]"),
        ("transition @", "transition.T @"),
        ("-1, -1)", "0, -1)"),
        ("len(transition)", "2"),
        ("len(x) - 2", "len(transition) - 1"),
    ],
    "viterbi": [
        ("pointers[t, path[t]]", "pointers[t - 1, path[t]]"),
        ("ways.max(axis=0)", "ways.sum(axis=0)"),
        ("delta[:, None]", "delta"),
        ("delta.argmax()", "0"),
        ("start * emission", "emission"),
        ("pointers[t, path[t]]", "pointers[t].min()"),
        ("ways.argmax(axis=0)", "delta.argmax()"),
        ("len(x) - 1, 0, -1", "len(x) - 1, 1, -1"),
    ],
    "scaled_forward": [
        ("np.log(scales).sum()", "np.log(scales.prod())"),
        ("np.log(scales)", "np.log(scales[1:])"),
        ("np.log(", "np.log2("),
        ("predicted = start", "predicted = start @ transition"),
    ],
    "fool_scaling": [
        ("[n, n + 1]", "[300, 400]"),
        ("[n, n + 1]", "[n, n]"),
        ("[1, 0]", "[0, 1]"),
        ("[1, 0]", "[1, -1]"),
    ],
    "log_sum_exp": [
        ("values.max()", "0"),
        ("values.max()", "values.min()"),
        ("== -np.inf", "is None"),
        ("values.max()", "values[0]"),
        ("values.max()", "values[-1]"),
        ("values.max()", "max(values.max(), 0)"),
        ("values - largest", "np.sort(values)[-3:] - largest"),
        ("largest == -np.inf", "values.min() == -np.inf"),
    ],
    "log_forward": [
        ("log_transition[:, j]", "log_transition[j]"),
        ("log_sum_exp(", "max("),
        ("np.log(transition)", "np.log(transition + 1e-300)"),
        ("np.log(start)", "np.log(start + 1e-300)"),
        ("np.log(emission)", "np.log(emission + 1e-300)"),
    ],
    "count_and_divide": [
        ("range(len(x))", "range(len(x) - 1)"),
        ("path[t], path[t + 1]", "path[t + 1], path[t]"),
        ("(n_states, n_symbols))", "(n_states, x.max() + 1))"),
        ("(n_states, n_symbols))", "(n_states, n_states))"),
        ("moves / moves.sum", "moves / shown.sum"),
        ("x[t]] += 1", "x[t] - x.min()] += 1"),
    ],
    "pair_posteriors": [
        ("x[t + 1]", "x[t]"),
        (" / alpha[-1].sum()", ""),
        ("[:, None]", ""),
        ("beta[t + 1]", "beta[t]"),
        ("alpha[-1].sum()", "xi.sum()"),
        ("* transition *", "* transition.T *"),
    ],
    "update": [
        ("gamma[x == k]", "gamma[:-1][x[:-1] == k]"),
        ("gamma[0]", "gamma.mean(axis=0)"),
        ("range(n_symbols)", "np.unique(x)"),
        ("range(n_symbols)", "range(x.max() + 1)"),
        ("moves.sum(axis=1, keepdims=True)", "gamma.sum(axis=0)[:, None]"),
    ],
    "best_of_starts": [
        ("max(", "min("),
        ("fit.log_likelihood", "fit.history[0]"),
        ("in starts", "in starts[:1]"),
        ("in starts", "in (starts[0], starts[-1])"),
        ("in starts", "in starts[:3]"),
        ("in starts", "in starts[1:]"),
        (
            "fits = [baum_welch(x, start) for start in starts]\n"
            "best, score = None, -np.inf\n"
            "for fit in fits:\n"
            "    if fit.log_likelihood > score:\n"
            "        best = fit\n"
            "    score = fit.log_likelihood\n"
            "return best"
        ),
        (
            "fits = [baum_welch(x, start) for start in starts]\n"
            "better = [fit for fit in fits if fit.log_likelihood > fits[0].log_likelihood]\n"
            "return (better or fits[:1])[-1]"
        ),
    ],
    "bic": [
        ("(n_symbols - 1)", "n_symbols"),
        ("(n_states - 1) + ", ""),
        ("np.log(n_steps)", "2"),
        ("n_states * (n_symbols - 1)", "n_symbols * (n_states - 1)"),
        ("n_states * (n_states - 1)", "2 * (n_states - 1)"),
        ("np.log(n_steps)", "np.log(n_steps - 1)"),
    ],
    "posterior_of_transitions": [
        ("float(prior)", "1.0"),
        ("axis=1", "axis=0"),
        ("(n_states, n_states)", "(path.max() + 1,) * 2"),
        ("float(prior)", "0.5"),
        ("len(path) - 1)", "-1, len(path) - 1)"),
        ("path[t], path[t + 1]", "path[t + 1], path[t]"),
    ],
    "sample_path": [
        (" * transition[:, path[t + 1]]", ""),
        ("transition[:, path[t + 1]]", "transition[path[t + 1]]"),
        ("rng.choice(n_states, p=filtered[-1])", "filtered[-1].argmax()"),
        ("rng.choice(n_states", "rng.choice(3"),
        ("n_steps - 2, -1", "n_steps - 2, 0"),
        ("filtered[t] * ", ""),
        ("rng.choice", "np.random.default_rng(0).choice"),
        ("path[t + 1]", "path[-1]"),
    ],
    "stay_interval": [
        ("(1 - level) / 2", "1 - level"),
        ("state, state", "1, 1"),
        ("1 - transitions[:, state, state]", "transitions[:, state, 1 - state]"),
        (
            "return np.quantile(stays, [tail, 1 - tail])",
            "return stays[[int(tail * len(stays)), int((1 - tail) * len(stays))]]",
        ),
        ("np.quantile", "np.percentile"),
        ("1 / (1 -", "-1 + 1 / (1 -"),
    ],
    "variational_weights": [
        ("special.digamma(totals)", "np.log(totals)"),
        (", keepdims=True", ""),
        ("axis=1", "axis=0"),
        (
            "concentrations.sum(axis=1, keepdims=True)",
            "concentrations[:, :2].sum(axis=1, keepdims=True)",
        ),
    ],
    "commonest_tags": [
        ("setdefault(word,", "setdefault(word.lower(),"),
        ("tags.most_common(1)[0][0]", "next(iter(tags))"),
        ("in sentence:", "in set(sentence):"),
        ("tags.most_common(1)[0][0]", "max(tags)"),
        ("in sentences:", "in sentences[:3]:"),
    ],
    "guess_from_suffix": [
        ("word[-3:], ", ""),
        ("(word[-3:],", "(word[-5:], word[-3:],"),
        (" / tags.total()", ""),
        ("word[-2:], ", ""),
        ("word[-1:], ", ""),
        ("other.endswith(ending)", "ending in other"),
        ("in rare", "in dict(rare).items()"),
        ("if tags:", "if len(tags) > 3:"),
    ],
    "witten_bell": [
        ("(counts > 0).sum(axis=1, keepdims=True)", "counts.shape[1]"),
        ("True), 1)", "True), 0)"),
        ("counts > 0", "counts == 1"),
        ("counts > 0).sum(axis=1", "counts.T > 0).sum(axis=1"),
        (
            "table = np.zeros_like(counts)\n"
            "for i, row in enumerate(counts):\n"
            "    d = max((row > 0).sum(), 1)\n"
            "    table[i] = (row + d * fallback) / (row.sum() + d)\n"
            "return table"
        ),
    ],
    "accuracy_of_surest": [
        ("-confidences", "confidences"),
        ("np.argsort(-confidences)", "np.argsort(-confidences).argsort()"),
        ("right[np.argsort(-confidences)]", "np.sort(right)[::-1]"),
    ],
    "nearest_codes": [
        ("argmin", "argmax"),
        ("** 2", "** 1"),
        (".sum(axis=2)", "[..., 0]"),
        (".sum(axis=2)", ".max(axis=2)"),
        (".sum(axis=2)", "[..., :2].sum(axis=2)"),
        ("(frames[:, None] - centres) ** 2", "abs(frames[:, None] - centres)"),
        ("** 2).sum(axis=2)", "** 2).sum(axis=2).clip(0, 1000)"),
    ],
    "flat_start": [
        ("float(pseudocount)", "0.0"),
        ("t * n_states // len(codes)", "t % n_states"),
        ("t * n_states", "t * len(sequences)"),
        ("len(codes)", "max(map(len, sequences))"),
        ("float(pseudocount)", "pseudocount * len(sequences)"),
        ("float(pseudocount)", "0.5"),
        ("n_states, n_codes), ", "n_states, max(map(max, sequences)) + 1), "),
    ],
    "soft_weights": [
        (" - row.min()", ""),
        ("[:n_nearest]", ""),
        (" / width", ""),
        ("/ width", "/ n_nearest"),
        ("row.min()", "distances.min()"),
        ("[:n_nearest]", "[:2]"),
        ("[:n_nearest]", "[:-1]"),
        ("np.argsort(row)[:n_nearest]", "np.argsort(row).argsort()[:n_nearest]"),
    ],
    "resample": [
        ("np.linalg.norm(np.diff(points, axis=0), axis=1)", "np.ones(len(points) - 1)"),
        ("axis=0), axis=1)", "axis=0), ord=1, axis=1)"),
        ("walked[-1], n)", "walked[-1], n, endpoint=False)"),
        ("walked[-1], n)", "walked[-1], len(points) + 1)"),
        ("in points.T])", "in (points - points[0]).T])"),
        ("in points.T])", "in points.T]).astype(points.dtype)"),
    ],
    "direction_codes": [
        ("np.round", "np.floor"),
        (" % n_directions", ""),
        ("dy, dx)", "dx, dy)"),
        ("% n_directions", "% 8"),
        ("np.round(turns * n_directions)", "(turns * n_directions + 0.5)"),
        ("np.round(turns * n_directions)", "np.round(turns * 360 / (360 // n_directions + 1))"),
    ],
    "class_posterior": [
        (" - log_likelihoods.max()", ""),
        ("shares * ", ""),
        (".max()", ".min()"),
        (".max()", ".mean()"),
        ("np.bincount(owners, weights)", "np.bincount(owners, weights)[:2]"),
        ("bincount(owners", "bincount(np.sort(owners)"),
    ],
    "observed_over_expected": [
        (".upper()", ""),
        ("'CG'", "'GC'"),
        (" if expected else 0.0", ""),
        ("if expected", "if 'C' in stretch"),
        ("if expected", "if 'G' in stretch"),
        ("stretch.count('G')", "stretch.count('C')"),
        ("/ len(stretch)", "/ 10"),
    ],
    "log_odds": [
        ("np.log2", "np.log"),
        ("x[t - 1], x[t]", "x[t], x[t - 1]"),
        ("len(x))", "len(x), 2)"),
        ("range(1, ", "range(0, "),
        (
            "total = 0.0",
            "total = 1.0",
            "+= np.log2",
            "*= ",
            "return total",
            "return np.log2(total)",
        ),
        ("return np.log2(inside[x[:-1], x[1:]].prod() / outside[x[:-1], x[1:]].prod())"),
        ("return sum(np.log2(inside[p] / outside[p]) for p in set(zip(x, x[1:])))"),
    ],
    "join_chains": [
        ("leave * outside", "leave * inside"),
        ("(1 - leave) * ", ""),
        ("1 - enter", "1 - leave"),
        ("enter * inside", "leave / 2 * inside"),
    ],
    "islands_from_posterior": [
        ("<= max_gap", "< max_gap"),
        (">= min_length", "> min_length"),
        ("position + 1", "position"),
        ("> 0.5", ">= 0.5"),
        ("islands[-1][1] <=", "islands[-1][0] <="),
        ("(islands[-1][0], position", "(islands[-1][1] - 1, position"),
    ],
    "forecasts": [
        ("filtered[:-1]", "filtered[1:]"),
        (" @ transition", ""),
        ("[start,", "[start @ transition,"),
        ("@ transition", "@ transition.T"),
    ],
    "value_at_risk": [
        (" / np.bincount(bins)", ""),
        ("return -", "return "),
        (">= level", "> level"),
        ("weights[order]", "weights"),
        ("np.bincount(bins)", "np.bincount(bins, minlength=2)[:2]"),
    ],
    "strategy_returns": [
        ("turbulent[:-1]", "turbulent[1:]"),
        ("cost * traded", "cost * ~held"),
        ("<= 0.5", "< 0.5"),
        ("append(True,", "append(turbulent[0] <= 0.5,"),
        ("held[1:] != held[:-1]", "held[1:] < held[:-1]"),
        ("np.append(False, held[1:] != held[:-1])", "held != np.roll(held, 1)"),
    ],
    "to_sequences": [
        (" - rows[time].min()", ""),
        ("np.nan", "0.0"),
        ("rows[value].to_numpy()", "np.sort(rows[value])", "[steps]", "[np.sort(steps)]"),
        ("[steps]", "[np.sort(steps)]"),
        ("rows[value]", "rows['level']"),
        ("rows[value].to_numpy()", "rows[value].replace(0, np.nan)"),
    ],
    "to_symbols": [
        ("np.isnan(values)", "False"),
        ("values, edges))", "values, edges, right=True))"),
        ("values, edges))", "values, edges[:2]))"),
        ("np.isnan(values)", "~(values > 0)"),
    ],
    "state_means": [
        ("posterior[seen].sum", "posterior.sum"),
        ("~np.isnan(values)", "slice(None)"),
        ("~np.isnan(values)", "values > 0"),
        ("~np.isnan(values)", "np.nan_to_num(values) != 0"),
        ("posterior[seen] /", "posterior[seen][:, :2] /"),
    ],
    "join_words": [
        ("np.outer(end, start)", "np.outer(end, np.eye(len(start))[0])"),
        ("np.outer(end, start)", "np.outer(start, end)"),
        ("[[first,", "[[first * (1 - end[:, None]),"),
    ],
    "ladder_transitions": [
        ("k=-1", "k=2"),
        ("1 - moves.sum(axis=1)", "np.full(n_rungs, 1 - down - up)"),
        ("return moves +", "return moves.T +"),
        ("np.eye(n_rungs, k=-1)", "np.roll(np.eye(n_rungs), -1, axis=1)"),
    ],
}

OTHER_WAYS = {
    "viterbi": [
        ("return path", "return path.tolist()"),
        ("return path", "return path.astype(float)"),
    ],
    "fool_scaling": [
        ("return [1] * 400 + [0] * 401"),
        ("return np.repeat([0, 1, 0], [5, 350, 900])"),
    ],
    "best_of_starts": [
        (
            "fits = [baum_welch(x, start) for start in starts]\n"
            "return sorted(fits, key=lambda fit: fit.log_likelihood)[-1]"
        )
    ],
    "sample_path": [
        (
            "rng.choice(n_states, p=weights / weights.sum())",
            "(rng.random() * weights.sum() > weights.cumsum()).sum()",
        )
    ],
    "stay_interval": [
        ("1 - tail])", "1 - tail], method='lower')"),
        (
            "ends = np.quantile(transitions[:, state, state], [0.5 - level / 2, 0.5 + level / 2])\n"
            "return 1 / (1 - ends)"
        ),
    ],
    "guess_from_suffix": [
        (
            "tag: count / tags.total() for tag, count in tags.items()",
            "tag: tags[tag] / tags.total() for _, tag in rare",
        )
    ],
    "nearest_codes": [
        ("return [np.linalg.norm(centres - frame, axis=1).argmin() for frame in frames]")
    ],
    "islands_from_posterior": [
        (
            "return [(start, end) for",
            "return np.array([[start, end] for",
            ">= min_length]",
            ">= min_length])",
        )
    ],
    "to_sequences": [
        (
            "columns = {key: rows.set_index(time)[value] for key, rows in table.groupby(group)}\n"
            "return {k: c.reindex(range(c.index.min(), c.index.max() + 1))\n"
            "    for k, c in columns.items()}"
        )
    ],
}
