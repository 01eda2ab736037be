// It learns from GENIA's own text, cut as raw text is cut in prediction, and is narrower than the
// LSTM recipe, for speed. For the data: nested-structs prepare genia --raw-text
(import 'lhbn_genia_lstm.jsonnet') + {
  data:: 'data/genia_raw',
  // The default tokenizer, which splits at every mark. It splits given tokens too.
  dataset_reader+: { tokenizer: null, normalize: true, retokenize: true },
  model+: {
    encoder+: { hidden_size: 128, dropout: 0.25 },
    proposer+: { hidden_dim: 64 },
    builder+: { hidden_dim: 128 },
    dropout: 0.25,
  },
}
