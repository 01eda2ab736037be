// The recipe of builtin:genia. It learns from GENIA's own text, cut as raw text is cut in prediction.
// For the data: nested-structs prepare genia --raw-text
(import 'lhbn_genia_lstm.jsonnet') + {
  data:: 'data/genia_raw',
  dataset_reader+: { tokenizer: { type: 'punctuation' } },
}
