// A classifier of all spans, on the encoder of LHBN's LSTM recipe.
local lhbn = import '../lhbn_genia_lstm.jsonnet';

lhbn {
  model: {
    type: 'span_classifier',
    embedder: lhbn.model.embedder,
    encoder: lhbn.model.encoder,
    scorer: { type: 'biaffine' },
    dropout: lhbn.model.dropout,
    cpu_bfloat16: lhbn.model.cpu_bfloat16,
  },
}
