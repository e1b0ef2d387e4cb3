"""What the survey runs. Each line is a case, and is printed as it stands.

A line that starts with `hmm` is a command, whose words in capitals name inputs. Any other is a
Python expression over the field's inputs and the public names of its packages.
"""

from dataclasses import dataclass

from benchmarks import survey_inputs as inputs


@dataclass(frozen=True)
class Field:
    """Cases that share inputs. Those in `fixed` have nothing to grow, and run at the usual size."""

    name: str
    packages: tuple[str, ...]
    inputs: type[inputs.Inputs]
    unit: str
    small: int
    usual: int
    growing: str
    fixed: str = ""


CORE = ("hmmcore", "hmmcore.plots")

FIELDS = [
    Field("inference", CORE, inputs.Steps, "steps of 8 states", 100, 100_000, """
        model.log_likelihood(x)
        named.log_likelihood(names)
        named.log_likelihood(string)
        named.log_likelihood(column)
        named.log_likelihood(gappy)
        model.log_likelihood(x, allowed=mask)
        model.log_likelihood(x, allowed=hints)
        model.log_likelihood(Likelihoods(table))
        model.surprise(Likelihoods(table))
        model.filter(x)
        model.smooth(x)
        sum(1 for _ in model.smooth_blocks(x))
        model.viterbi(x)
        model.viterbi(x).labels
        model.posterior_decode(x)
        model.best_paths(x, 3)
        model.sample_paths(x, 3)
        model.surprise(x)
        model.viterbi_trellis(x)
        model.forward(x)
        model.backward(x)
        model.pair_posteriors(x)
        model.forecast(x, 10)
        model.forecast(x[:10], n)
        model.sample(n)
        compatible.log_likelihood(x)
        compatible.decode(x)
        compatible.generate(n, range(8), range(16))
        plot_posterior(model, x, truth=states)
    """, """
        plot_trellis(model, x[:20])
        plot_states(model)
    """),
    Field("batches", CORE, inputs.Steps, "steps in sequences of 25", 100, 100_000, """
        Sequences(rows)
        Sequences.packed(x, many.lengths)
        named.log_likelihood(Sequences(lists))
        model.log_likelihood(many)
        model.filter(many)
        model.smooth(many)
        model.viterbi(many)
        list(model.viterbi(many))
        model.posterior_decode(many)
        model.best_paths(many, 3)
        model.sample_paths(many, 3)
        model.forward(many)
        model.backward(many)
        model.pair_posteriors(many)
        model.forecast(many)
        model.sample_many(len(many), 25)
    """, """
        many.place(n - 1)
    """),
    Field("emissions", CORE, inputs.Steps, "steps of 8 states", 100, 100_000, """
        soft_codes(pairs, weights)
        expected_counts(model, x)
        expected_counts(streams, pairs)
        expected_counts(softened, soft)
        expected_counts(conditional, x)
        fit_supervised(x, states)
        fit_supervised(pairs, states, template=streams, pseudocount=1)
        fit_supervised(x, states, template=conditional, pseudocount=1)
        count_labelled(softened, soft, states)
        streams.sample(n)
        softened.sample(n)
        conditional.sample(n)
        streams.forecast(pairs, 10)
        softened.forecast(soft, 10)
        conditional.forecast(x, 10)
        baum_welch(soft, softened, max_iter=1)
        shaped.sample(n)
    """, """
        repr(shaped), repr(softened), repr(conditional), shaped.emission.summary()
    """),
    Field("models", CORE, inputs.Parameters, "transitions", 9, 10_000, """
        HMM(model.start, model.transition, model.emission)
        random_model(size, size)
        sticky_model(size, size)
        left_to_right_model(size, size)
        model.replace(start=model.start[::-1])
        model.reorder(range(size)[::-1])
        model.stationary()
        model.expected_durations()
        HMM.from_dict(model.to_dict())
        model.save(out)
        HMM.load(model_file)
        reestimate(model, counts, pseudocount=1)
        plot_matrices(model)
        hmm show MODEL_FILE
    """),
    Field("learning", CORE, inputs.Training, "steps of 3 states", 500, 10_000, """
        baum_welch(x, guess, max_iter=20, tol=None)
        baum_welch(many, guess, max_iter=20, tol=None)
        baum_welch(x, 3)
        viterbi_training(x, guess, max_iter=5, tol=None)
        variational_bayes(x, guess, max_iter=20, tol=None)
        gibbs(x, guess, draws=50, burn_in=10, thin=1)
        select_states(many, [1, 2, 3], max_iter=10, restarts=2)
        MultinomialHMM(guess.transition, guess.emission).fit(x, range(3), range(6))
        [online.update(symbol) for symbol in x]
        hmm fit LINES_FILE --states 3 -o OUT
        hmm fit LINES_FILE --states 3 --method vb -o OUT
        hmm fit LINES_FILE --states 3 --method gibbs --draws 100 --burn-in 50 --thin 1 -o OUT
    """, """
        online.forecast(10)
        bayes.interval()
        chains.interval()
        chains.draw(0, 0)
        chains.sample(100, 10)
        selection.best(), selection.table()
        plot_learning_curve(fit)
        plot_selection(selection)
    """),
    Field("parts", CORE, inputs.Joined, "steps in sequences of 50", 500, 10_000, """
        [segments(path, parts) for path in joined.viterbi(many)]
        fit_parts(many, patterns, parts, max_iter=5, tol=None)
        memberships(baum_welch(many, 2, max_iter=10, clusters=2, restarts=2).model, many)
    """, """
        join(repeated(series(one_of("a", "b"), optional("c"))), parts)
    """),
    Field("tables", ("applications.generic",), inputs.Sensors, "rows", 500, 20_000, """
        TableModel.fit(frame, ["light", "calls"], labels="room", kind=["measurements", "counts"])
        TableModel.fit(frame, ["light"], states=2)
        model.decode(frame)
        model.score(frame)
        hmm fit TABLE_FILE --column light --states 2 -o OUT
        hmm decode TABLE_FILE --model MODEL_FILE -o OUT
        hmm score TABLE_FILE --model MODEL_FILE -o OUT
    """, """
        model.save(out), TableModel.load(out)
        parse_model(model_text(load_model(model_file)))
        model.content(), probability_text(-1000.0), Columns(wide="a:b").span(["a", "b"])
    """),
    Field("generic", ("applications.generic",), inputs.Steps, "symbols", 100, 100_000, """
        read_symbols(lines_file)
        read_symbols(string_file)
        read_symbols(table_file, Layout(column="event", by="id"))
        observations.indices(named.symbols)
        observations.summary(), observations.hints(), observations.place(0, 0)
        hmm score LINES_FILE --model MODEL_FILE
        hmm decode LINES_FILE --model MODEL_FILE
        hmm sample MODEL_FILE --length N
    """),
    Field("pos", ("applications.pos",), inputs.Text, "words", 500, 30_000, """
        tokenize(text)
        read_corpus(corpus_file).split()
        read_corpus(conllu_file)
        Tagger.train(corpus)
        Tagger.train(corpus, Settings.textbook())
        model.save(out)
        Tagger.load(model_file)
        tagger.tag_text(text)
        tagger.tag_sents(sentences)
        tagger.tag_sents_with_confidence(sentences)
        tagger.best_taggings_sents(sentences[: len(sentences) // 10])
        tagger.tag(words)
        [tagger.tag(sentence) for sentence in sentences]
        tagger.tag_with_confidence(words)
        tagger.tag_probabilities(words)
        tagger.likelihoods(words)
        tagger.knows(sentences)
        evaluate_tagger(tagger, corpus).summary()
        evaluate_baseline(corpus, corpus)
        evaluate_spans(chunks)
        Evaluation.pooled(cross_validate(corpus, 2))
        plot_confusion(evaluation)
        hmm pos train CORPUS_FILE -o OUT
        hmm pos tag TEXT_FILE
        hmm pos evaluate CORPUS_FILE
    """, """
        Tagger.shipped()
        tagger.best_taggings(words[:20])
        tag_meanings(["NN", "VBZ", "DET"])
        plot_tag_probabilities(tagger, words[:20])
    """),
    Field("dna", ("applications.dna",), inputs.Genome, "bases", 50_000, 2_000_000, """
        encode(letters)
        list(read_records(fasta_file))
        model.find(fasta_file)
        model.find(fasta_file, masked=True)
        model.find(contigs_file)
        model.find(fasta_file, method="viterbi", rules=Rules.none())
        model.posterior(fasta_file)
        find_by_rule(fasta_file)
        IslandModel.train(fasta_file, known)
        read_intervals(bed_file)
        evaluate_islands(islands, known).summary()
        islands.to_frame()
        write_islands(islands, out)
        write_bedgraph(model, fasta_file, out)
        plot_region(model, fasta_file, islands=islands)
        hmm dna islands FASTA_FILE
        hmm dna train FASTA_FILE --islands BED_FILE -o OUT
        hmm dna evaluate FASTA_FILE --reference BED_FILE
    """, """
        IslandModel.shipped.cache_clear(), IslandModel.shipped()
        IslandModel.textbook()
        model.save(out)
        Region.parse("chrS:1,001-2,000")
        known.shared_names(known)
    """),
    Field("market", ("applications.market",), inputs.Prices, "days", 500, 5_000, """
        read_prices(prices_file)
        read_prices(us_dates_file)
        log_returns(prices)
        Bins.from_returns(returns).counts(returns)
        RegimeModel.train(prices)
        model.probabilities(prices)
        model.forecasts(prices)
        model.describe()
        model.save(out)
        RegimeModel.load(model_file)
        find_regimes(prices)
        forecast_risk(prices, horizon=10)
        MarketModel.train(prices).save(out)
        MarketModel.load(model_file)
        how_read(prices)
        backtest(prices)
        plot_risk(risk)
        plot_regimes(regimes)
        plot_backtest(test)
        hmm market regimes PRICES_FILE -o OUT
        hmm market risk PRICES_FILE
        hmm market train PRICES_FILE -o OUT
        hmm market backtest PRICES_FILE -o OUT
    """),
    Field("speech", ("applications.speech",), inputs.Recordings, "spoken words", 20, 40, """
        find_clips(words_file)
        read_transcripts(transcripts_file)
        read_audio(long_file)
        [word_features(file) for file in word_files]
        [model.recognize(file) for file in word_files]
        model.split(long_file)
        WordRecognizer.train(words_file, copies=1)
        evaluate_recognizer(model, words_file)
        evaluate_by_speaker(words_file, lambda clips: WordRecognizer.train(clips, copies=1))
        hmm speech train WORDS_FILE -o OUT
        hmm speech recognize --split LONG_FILE
        hmm speech evaluate WORDS_FILE
    """, """
        WordRecognizer.shipped()
        model.save(out)
        model.align(word_file, "7")
        plot_alignment(model, word_file)
        hmm speech recognize WORD_FILE
    """),
    Field("handwriting", ("applications.handwriting",), inputs.Drawings, "drawings", 50, 500, """
        read_drawings(csv_file)
        read_drawings(json_file)
        resample(drawings)
        pen_symbols(drawings)
        CharacterRecognizer.train(drawings)
        model.recognize_many(drawings)
        model.upright(drawings)
        evaluate_recognizer(model, drawings)
        hmm handwriting train CSV_FILE -o OUT
        hmm handwriting recognize JSON_FILE
        hmm handwriting evaluate CSV_FILE
    """, """
        CharacterRecognizer.shipped()
        model.save(out)
        model.recognize(drawings[0])
        plot_states(model, drawings[0])
    """),
    Field("classifier", ("applications",), inputs.Signals, "sequences of 40 frames", 50, 500, """
        Codebook().fit(frames)
        codebook.transform(frames)
        HMMClassifier().fit(X, y)
        model.log_likelihood(X)
        model.predict(X)
        model.predict_proba(X)
        model.recognize(X)
        Confusion.of(y, guesses).commonest_errors()
    """, """
        model.align(X[0], 0)
        model.save(out)
        HMMClassifier.load(model_file)
        codebook.save(out), Codebook.load(out)
        plot_confusion(confusion)
    """),
    Field("suite", ("hmm_datasets",), inputs.Inputs, "", 1, 1, "", """
        embedded("masc")
        locate("fsdd"), location("fsdd"), data_dir()
        hmm --help
        hmm data list
        hmm demo --out OUT
    """),
]  # fmt: skip

OMITTED = {
    "hmm_datasets.fetch": "needs the network",
    "applications.market.fetch_prices": "needs the network",
    "hmm play": "it runs until it is stopped; see the page's own benchmark",
    "hmm data fetch": "needs the network",
}
