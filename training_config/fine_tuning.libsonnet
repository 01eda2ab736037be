// Trains a model further, on a corpus that may have new words and types. A config sets the hidden
// (::) fields that differ.
{
  local config = self,
  local entities = config.task == 'entities',

  archive:: error 'set `archive` to an archive, a run folder or builtin:NAME',
  data:: error 'set `data` to the folder that holds train.jsonl and dev.jsonl',
  // 'entities' or 'compounds'.
  task:: 'entities',
  epochs:: 10,
  batch_size:: 8,
  learning_rate:: 1e-3,
  warmup_share:: 0.1,
  // The decay of a moving average of the weights, such as 0.998. Dev scores it, and it is kept.
  weight_averaging:: null,

  model: { type: 'from_archive', archive_file: config.archive },
  train_data_path: config.data + '/train.jsonl',
  validation_data_path: config.data + '/dev.jsonl',
  datasets_for_vocab_creation: ['train'],
  // That model's own thresholds are for a corpus of 70,000 lines, and would admit few new words.
  vocabulary: if config.archive == 'builtin:necti' then { min_count: { tokens: 3, ngrams: 3 } } else {},

  data_loader: { batch_sampler: { type: 'bucket', batch_size: config.batch_size } },
  trainer: {
    type: 'robust',
    num_epochs: config.epochs,
    validation_metric: if entities then '+f1' else '+lss',
    use_amp: true,
    grad_norm: 5,
    optimizer: { type: 'fused_adamw', lr: config.learning_rate, betas: [0.9, 0.98] },
    learning_rate_scheduler: { type: 'linear_with_warmup_share', warmup_share: config.warmup_share },
    // On little dev data, the one best threshold is mostly luck.
    callbacks: if entities then [{ type: 'choose_threshold', smoothing: 0.1 }] else [],
    [if config.weight_averaging != null then 'moving_average']:
      { type: 'fused_exponential', decay: config.weight_averaging },
    checkpointer: { keep_most_recent_by_count: 1 },
  },
}
