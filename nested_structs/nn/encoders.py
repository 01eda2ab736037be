"""LSTMs that are quick on a CPU: a bidirectional one, and one that takes single steps."""

import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn


def reverse(sequences: Tensor, mask: Tensor) -> Tensor:
    """Reverses each sequence of a (batch, length, ...) tensor, and leaves its padding in place."""
    batch_size, length = mask.shape
    rows = torch.arange(batch_size, device=mask.device)[:, None]
    return _gather(sequences, length * rows + _mirror_positions(mask))


def _mirror_positions(mask: Tensor) -> Tensor:
    """The position from which `reverse` fills each one."""
    positions = torch.arange(mask.size(1), device=mask.device)
    return torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)


def _gather(vectors: Tensor, sources: Tensor) -> Tensor:
    """`sources` index the first two dimensions as one."""
    return vectors.flatten(0, 1).index_select(0, sources.flatten()).view(vectors.shape)


class SteppedLstm(nn.LSTM):
    """An LSTM of one layer that a decoder can also run a step at a time."""

    def step(self, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the next hidden state and cell. All are (batch, dim).

        `forward` would prepare a kernel for each batch size.
        """
        if inputs.device.type != "cpu":
            return torch.lstm_cell(inputs, (hidden, cell), *self.parameters())
        from_input, from_hidden, *biases = self.parameters()
        gates = torch.addmm(torch.add(*biases), inputs, from_input.T)
        gates = torch.addmm(gates, hidden, from_hidden.T).to(from_hidden.dtype)  # Undoes autocast.
        # tanh(x) is 2 sigmoid(2x) - 1, and on AMD's processors torch's tanh is 7 times slower.
        gates[:, 2 * self.hidden_size : 3 * self.hidden_size] *= 2
        admit, keep, update, show = gates.sigmoid_().chunk(4, dim=1)
        cell = torch.addcmul(keep * cell - admit, admit, update, value=2)
        return (2 * cell).sigmoid_().mul_(2).sub_(1).mul_(show), cell


class SequenceDropout(nn.Dropout):
    """Dropout with one mask for all positions of a (batch, length, dim) tensor."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        return input * super().forward(torch.ones_like(input[:, :1]))


@Seq2SeqEncoder.register("fast_lstm")
class FastLstm(Seq2SeqEncoder):
    """A stacked BiLSTM, registered as `fast_lstm`.

    Packed sequences miss the CPU's fused LSTM kernel. Here the backward LSTM reads each sentence
    reversed, so that padding comes last in both directions and changes no word's output.

    # Parameters

    input_size : the width of the input.
    hidden_size : the width of each direction; the output is twice as wide.
    num_layers : how many layers are stacked.
    dropout : the dropout between layers, with one mask a sentence.
    """

    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self._input_size = input_size
        self._hidden_size = hidden_size
        sizes = [input_size] + [2 * hidden_size] * (num_layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(n, hidden_size) for n in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(n, hidden_size) for n in sizes)
        self.dropout = SequenceDropout(dropout)

    def get_input_dim(self) -> int:
        return self._input_size

    def get_output_dim(self) -> int:
        return 2 * self._hidden_size

    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        # The kernels work in the shape (length, batch, dim), and would copy any other.
        states = inputs.transpose(0, 1).contiguous()
        sources = len(mask) * _mirror_positions(mask).T + torch.arange(
            len(mask), device=mask.device
        )
        for depth, (ahead, back) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            if depth:
                states = self.dropout(states.transpose(0, 1)).transpose(0, 1)
            from_right = _gather(back(_gather(states, sources))[0], sources)
            states = torch.cat([ahead(states)[0], from_right], dim=-1)
        return states.transpose(0, 1).contiguous() * mask[..., None]
