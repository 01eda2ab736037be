// The analyser of Sanskrit words: builtin:morphology.
{
  local config = self,

  dcs:: 'data/dcs',
  necti:: 'data/necti',
  epochs:: 4,

  dataset_reader: { type: 'nested_morphology' },
  train_data_path: {
    analysed: config.dcs + '/train.jsonl',
    // The parser reads the analyses, so the analyser keeps the parser's hold-outs.
    held_out: [config.necti + '/' + split + '.jsonl' for split in ['dev', 'test', 'ood']],
  },
  validation_data_path: config.dcs + '/dev.jsonl',
  datasets_for_vocab_creation: ['train'],
  vocabulary: { max_vocab_size: { forms: 6000, endings: 2000, lemmas: 5000 } },

  model: {
    type: 'morphology_crf',
    encoder: { type: 'fast_lstm', hidden_size: 80 },
  },

  data_loader: {
    batch_sampler: { type: 'max_tokens_sampler', max_tokens: 1500, sorting_keys: ['sentences'] },
    // About a quarter of the data. The lexicon counts all of it.
    batches_per_epoch: 900,
  },
  validation_data_loader: { batch_sampler: config.data_loader.batch_sampler },
  trainer: {
    type: 'robust',
    num_epochs: config.epochs,
    validation_metric: '+analyses',
    callbacks: ['count_forms'],
    grad_norm: 1,
    optimizer: { type: 'fused_adamw', lr: 0.008, betas: [0.9, 0.99], eps: 1e-6 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 40 },
    checkpointer: { keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
  },
}
