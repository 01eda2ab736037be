// A biaffine span classifier, with the encoder of depnecti_lstm.
(import '../depnecti_lstm.jsonnet') + {
  model+: {
    type: 'compound_span_classifier',
    scorer: { type: 'biaffine', hidden_dim: 128 },
    loss:: null,
    decoder:: null,
  },
}
