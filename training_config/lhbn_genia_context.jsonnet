// GENIA with RoBERTa-base, which reads an abstract in passages of several sentences.
(import 'lhbn_genia_base.jsonnet') + {
  transformer:: 'FacebookAI/roberta-base',
  weight_averaging:: 0.998,
  dataset_reader+: { passage_words: 100 },
  // On a CPU in bfloat16, this attention is the fastest.
  model+: { transformer+: { transformer_kwargs+: { attn_implementation: 'eager' } } },
  // The word pieces' embeddings are a third of the weights, and a step reads few of them.
  trainer+: { no_grad: ['transformer_model[.]embeddings[.](word|tok)_embeddings'] },
}
