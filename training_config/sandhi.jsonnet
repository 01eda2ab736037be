// The segmenter of printed Sanskrit: builtin:sandhi. It learns the DCS's cut and NeCTIS's.
{
  local config = self,

  dcs:: 'data/dcs',
  necti:: 'data/necti',
  epochs:: 8,
  // The decay of a moving average of the weights, such as 0.998. Dev scores it, and it is kept.
  weight_averaging:: null,

  dataset_reader: { type: 'nested_sandhi', cut: 'dcs' },
  train_data_path: {
    printed: config.dcs + '/train.jsonl',
    nectis: config.necti + '/train.jsonl',
    held_out: [config.necti + '/' + split + '.jsonl' for split in ['dev', 'test', 'ood']],
  },
  validation_data_path: config.dcs + '/dev.jsonl',
  datasets_for_vocab_creation: ['train'],

  model: {
    type: 'sandhi_segmenter',
    proposer: { bits: 19 },
    ranker: {
      entries: 32000,
      bits: 14,
      embedding_dim: 48,
      segment_dim: 96,
      hidden_dim: 128,
    },
    beam: 7,
  },

  data_loader: {
    batch_sampler: { type: 'max_tokens_sampler', max_tokens: 6000, sorting_keys: ['lines'] },
    // About a sixth of the data.
    batches_per_epoch: 1200,
  },
  validation_data_loader: { batch_sampler: config.data_loader.batch_sampler },
  trainer: {
    type: 'robust',
    num_epochs: config.epochs,
    validation_metric: '+lines',
    callbacks: ['count_segments'],
    // Most weights are seldom used. A large `eps` keeps a tiny gradient from moving them far.
    optimizer: {
      type: 'fused_adamw',
      lr: 0.003,
      parameter_groups: [
        [['proposer'], { lr: 0.015, eps: 1e-4, weight_decay: 0.003 }],
        [['_vectors'], { lr: 0.005, eps: 1e-5, weight_decay: 0.03 }],
      ],
    },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 30 },
    [if config.weight_averaging != null then 'moving_average']:
      { type: 'fused_exponential', decay: config.weight_averaging },
    checkpointer: { keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
  },
}
