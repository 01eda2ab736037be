// A classifier of all spans, on the encoder of LHBN's LSTM recipe.
(import '../lhbn_genia_lstm.jsonnet') + {
  local lhbn = super.model,

  model: {
    type: 'span_classifier',
    scorer: { type: 'biaffine' },
  } + {
    [key]: lhbn[key]
    for key in ['embedder', 'transformer', 'encoder', 'dropout', 'cpu_bfloat16']
    if key in lhbn
  },
}
