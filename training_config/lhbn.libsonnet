// What every LHBN experiment shares. A config sets the hidden (::) fields that differ.
{
  local config = self,

  data:: error 'set `data` to the folder that holds train.jsonl and dev.jsonl',
  epochs:: error 'set `epochs`',
  batch_size:: 32,
  learning_rate:: 1e-3,
  warmup_steps:: 200,
  // A share of all the steps, such as 0.1, which takes the place of `warmup_steps`.
  warmup_share:: null,
  // The decay of a moving average of the weights, such as 0.998. Dev scores it, and it is kept.
  weight_averaging:: null,

  // A name on the Hugging Face hub, a local folder, or null for no transformer.
  transformer:: null,
  transformer_learning_rate:: 1e-5,
  // Longer input is read in windows of this many word pieces.
  transformer_window:: 512,
  // To save memory: the transformer's layers run twice, and keep only their inputs in between.
  gradient_checkpointing:: false,
  // To save memory: each batch is read in so many parts, whose gradients are averaged.
  batch_parts:: 1,
  assert config.batch_size % config.batch_parts == 0 : '`batch_parts` must divide `batch_size`',

  // The other parts of a word's vector: each is an indexer and its embedder, or null.
  features:: {},
  local features = std.prune(config.features),

  dataset_reader: {
    type: 'nested_entities',
    [if features != {} then 'token_indexers']:
      { [name]: features[name].indexer for name in std.objectFields(features) },
    use_pos: 'pos' in features,
    // For raw text. The benchmarks keep hyphens and slashes inside their tokens.
    tokenizer: { type: 'punctuation', inside_words: '-/' },
    [if config.transformer != null then 'transformer_indexer']: {
      type: 'word_pieces',
      model_name: config.transformer,
      max_length: config.transformer_window,
    },
  },
  train_data_path: config.data + '/train.jsonl',
  validation_data_path: config.data + '/dev.jsonl',
  datasets_for_vocab_creation: ['train'],

  model: {
    type: 'lhbn',
    [if features != {} then 'embedder']:
      { token_embedders: { [name]: features[name].embedder for name in std.objectFields(features) } },
    [if config.transformer != null then 'transformer']: {
      type: 'pretrained_transformer_mismatched',
      model_name: config.transformer,
      max_length: config.transformer_window,
      [if config.gradient_checkpointing then 'gradient_checkpointing']: true,
    },
  },

  data_loader: {
    batch_sampler: { batch_size: config.batch_size / config.batch_parts } + (
      if config.transformer == null
      then { type: 'bucket', sorting_keys: ['words'] }
      else { type: 'piece_bucket', padding_noise: 0.03 }
    ),
  },
  trainer: {
    type: 'robust',
    num_epochs: config.epochs,
    validation_metric: '+f1',
    use_amp: true,
    grad_norm: 5,
    [if config.batch_parts > 1 then 'num_gradient_accumulation_steps']: config.batch_parts,
    optimizer: {
      type: 'fused_adamw',
      lr: config.learning_rate,
      [if config.transformer != null then 'parameter_groups']:
        [[['encode\\.transformers\\.'], { lr: config.transformer_learning_rate }]],
    },
    learning_rate_scheduler:
      if config.warmup_share == null
      then { type: 'linear_with_warmup', warmup_steps: config.warmup_steps }
      else { type: 'linear_with_warmup_share', warmup_share: config.warmup_share },
    callbacks: ['choose_threshold'],
    [if config.weight_averaging != null then 'moving_average']:
      { type: 'fused_exponential', decay: config.weight_averaging },
    checkpointer: { keep_most_recent_by_count: 1 },
  },
}
