// The pointer Seq2Seq model of Yan et al. (2021), on BART-base, which reads marked SLP1.
(import '../depnecti.libsonnet') + {
  local config = self,

  epochs:: 10,
  batch_size:: 16,
  learning_rate:: 5e-5,
  transformer:: 'facebook/bart-base',

  features:: { transformer: { indexer: { type: 'word_pieces', model_name: config.transformer } } },
  dataset_reader+: { mark_compounds: true },
  model+: {
    type: 'compound_span_parser',
    parser: { type: 'pointer_seq2seq', model_name: config.transformer },
    embedder:: null,
  },
  // AllenNLP's check takes BART's residual layers for a bias that is normalised away.
  trainer+: { run_confidence_checks: false },
}
