// The pointer Seq2Seq model of Yan et al. (2021), on BART-base.
(import '../lhbn.libsonnet') + {
  local config = self,

  data:: 'data/genia',
  epochs:: 10,
  batch_size:: 16,
  learning_rate:: 5e-5,
  transformer:: 'facebook/bart-base',

  dataset_reader+: { transformer_indexer+: { max_length:: null } },
  model: {
    type: 'span_parser',
    parser: { type: 'pointer_seq2seq', model_name: config.transformer },
    cpu_bfloat16: true,
  },
  // AllenNLP's check takes BART's residual layers for a bias that is normalised away.
  trainer+: { run_confidence_checks: false, optimizer+: { parameter_groups:: null } },
}
