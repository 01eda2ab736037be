// depnecti_xlmr for a CPU: fewer epochs, with a higher rate for the adapters and no dropout inside XLM-R.
(import 'depnecti_xlmr.jsonnet') + {
  epochs:: 8,
  features+:: {
    transformer+: {
      embedder+: { transformer_kwargs: { attention_probs_dropout_prob: 0, hidden_dropout_prob: 0 } },
    },
  },
  trainer+: {
    optimizer+: { parameter_groups: [[['\\.adapter_'], { lr: 2e-4 }]] },
    // Validation is in float32, and so is slow.
    callbacks: [{ type: 'should_validate_callback', validation_start: 5 }],
  },
}
