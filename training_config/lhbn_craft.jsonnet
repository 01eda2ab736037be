// CRAFT's full articles, with their discontinuous mentions: no download, and one core.
// For the data: nested-structs prepare craft
(import 'lhbn_genia_raw.jsonnet') + (import 'averaged.libsonnet') + {
  data:: 'data/craft',
  epochs:: 12,
  weight_averaging:: 0.998,
  features+:: { characters+: { embedder+: { num_filters: 64 } } },
  // The texts have lost their superscripts, so an allele such as `Isl1Cre` holds two mentions.
  dataset_reader+: { tokenizer: { type: 'punctuation', camel_case: true } },
  model+: {
    discontinuous: true,
    // A gene's symbol is often not of its long form's type, as with `retinoblastoma (Rb)`.
    agreement: { repeats: 0.5, long_form: 0 },
    dropout: 0.3,
  },
}
