// What every experiment on compounds shares. A config sets the hidden (::) fields that differ.
{
  local config = self,

  data:: 'data/necti',
  // The four settings of the paper's Table 2: 'fine' or 'coarse', with or without context.
  labels:: 'fine',
  context:: true,

  epochs:: error 'set `epochs`',
  batch_size:: 32,
  learning_rate:: error 'set `learning_rate`',
  warmup_steps:: 100,
  // A share of all the steps, such as 0.1, which takes the place of `warmup_steps`.
  warmup_share:: null,
  // The decay of a moving average of the weights, such as 0.998. Dev scores it, and it is kept.
  weight_averaging:: null,

  // The parts of a token's vector: each is an indexer and its embedder, or null.
  features:: error 'set `features`',
  local features = std.prune(config.features),

  dataset_reader: {
    type: 'nested_compounds',
    labels: config.labels,
    context: config.context,
    token_indexers: { [name]: features[name].indexer for name in std.objectFields(features) },
  },
  train_data_path: config.data + '/train.jsonl',
  validation_data_path: config.data + '/dev.jsonl',
  datasets_for_vocab_creation: ['train'],

  model: {
    type: 'depnecti',
    embedder: {
      token_embedders: { [name]: features[name].embedder for name in std.objectFields(features) },
    },
    cpu_bfloat16: true,
  },

  data_loader: {
    batch_sampler: { type: 'bucket', batch_size: config.batch_size, sorting_keys: ['tokens'] },
  },
  trainer: {
    type: 'robust',
    num_epochs: config.epochs,
    validation_metric: '+lss',
    use_amp: true,
    grad_norm: 5,
    optimizer: { type: 'fused_adamw', lr: config.learning_rate },
    learning_rate_scheduler:
      if config.warmup_share == null
      then { type: 'linear_with_warmup', warmup_steps: config.warmup_steps }
      else { type: 'linear_with_warmup_share', warmup_share: config.warmup_share },
    [if config.weight_averaging != null then 'moving_average']:
      { type: 'fused_exponential', decay: config.weight_averaging },
    checkpointer: { keep_most_recent_by_count: 1 },
  },
}
