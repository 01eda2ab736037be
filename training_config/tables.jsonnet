// The tables of docs/research/results.md, for `nested-structs reproduce`. A table's rows have the same budget.
// `rows` are [title, config], `splits` are [title, file], and `metrics` are keys of `evaluate`,
// or paths of keys into the report of `nested-structs score`. Prediction is timed on `speed`.
local genia = {
  splits: [['dev', 'data/genia/dev.jsonl'], ['test', 'data/genia/test.jsonl']],
  metrics: ['precision', 'recall', 'f1'],
  speed: 'data/genia/test.jsonl',
};
local small(encoder) = {
  'trainer.num_epochs': 3,
  [encoder + '.num_layers']: 1,
  [encoder + '.hidden_size']: 96,
};
local small_lhbn = small('model.encoder') + { 'model.builder.hidden_dim': 96 };
// A row's third item takes the place of the table's overrides.
local lhbn_row = ['LHBN, one encoder', 'ablations/lhbn_one_encoder.jsonnet', small_lhbn];
local locate_and_label_row = ['Locate and Label', 'baselines/locate_and_label.jsonnet'];
local necti = {
  splits: [['test', 'data/necti/test.jsonl']],
  metrics: ['lss', 'em', 'arc_lss', 'arc_em'],
  speed: 'data/necti/test.jsonl',
};
local short_coarse = {
  'dataset_reader.labels': 'coarse',
  'trainer.num_epochs': 3,
  'model.encoder.hidden_size': 128,
  'data_loader.batch_sampler.batch_size': 32,
};

{
  lhbn_ablations: genia {
    overrides: small_lhbn,
    rows: [
      ['Separate encoders (the base)', 'ablations/lhbn_base.jsonnet'],
      ['Forward only', 'ablations/lhbn_forward_only.jsonnet'],
      ['Backward only', 'ablations/lhbn_backward_only.jsonnet'],
      ['No individual encoder', 'ablations/lhbn_no_individual_encoder.jsonnet'],
      ['No boundary initialisation', 'ablations/lhbn_no_boundary_initialization.jsonnet'],
      ['One encoder for everything', 'ablations/lhbn_one_encoder.jsonnet'],
    ],
  },
  entity_baselines: genia {
    overrides: small('model.encoder'),
    rows: [
      lhbn_row,
      ['Span classifier, biaffine', 'baselines/biaffine_entities.jsonnet'],
      ['Span classifier, triaffine', 'baselines/triaffine_entities.jsonnet'],
      ['CRF tagger, outermost entities', 'baselines/crf_tagger.jsonnet', small('model.tagger.encoder')],
      ['Partially observed TreeCRF', 'baselines/tree_crf_entities.jsonnet'],
      ['Bottom-up pointer network', 'baselines/bottom_up_entities.jsonnet'],
      ['Lexicalised parser', 'baselines/lexicalized_entities.jsonnet'],
      locate_and_label_row,
      ['Pointer Seq2Seq, BART-base', 'baselines/seq2seq_entities.jsonnet', { 'trainer.num_epochs': 3 }],
    ],
  },
  // LHBN's Table 5, from the runs of entity_baselines.
  entity_lengths: {
    splits: [['test', 'data/genia/test.jsonl']],
    metrics: [['by_length', words, 'f1'] for words in ['1-4', '5-9', '10-14', '15+']],
    overrides: $.entity_baselines.overrides,
    rows: [locate_and_label_row, lhbn_row],
  },
  depnecti_ablations: necti {
    overrides: short_coarse,
    rows: [
      ['DepNeCTI-LSTM', 'depnecti_lstm_coarse.jsonnet'],
      ['No FastText', 'ablations/depnecti_no_fasttext.jsonnet'],
      ['No span encoding', 'ablations/depnecti_no_span_encoding.jsonnet'],
      ['Neither', 'ablations/depnecti_neither.jsonnet'],
      ['Tree CRF and chart', 'ablations/depnecti_chart_decoder.jsonnet'],
    ],
  },
  compound_baselines: necti {
    overrides: short_coarse,
    rows: [
      ['DepNeCTI-LSTM', 'depnecti_lstm_coarse.jsonnet'],
      ['Span classifier, biaffine', 'baselines/biaffine_compounds.jsonnet'],
      ['biaffine_parser', 'baselines/biaffine_parser.jsonnet'],
      ['Partially observed TreeCRF', 'baselines/tree_crf_compounds.jsonnet'],
      ['Bottom-up pointer network', 'baselines/bottom_up_compounds.jsonnet'],
      ['Lexicalised parser', 'baselines/lexicalized_compounds.jsonnet'],
      [
        'Pointer Seq2Seq, BART-base',
        'baselines/seq2seq_compounds.jsonnet',
        short_coarse { 'model.encoder.hidden_size':: null },
      ],
    ],
  },
}
