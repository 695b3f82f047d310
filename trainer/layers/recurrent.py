"""A BiGRU that ignores padding, in torch and in ONNX alike."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class BiGRU(nn.Module):
    """One bidirectional layer."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, units, batch_first=True, bidirectional=True)

    def forward(self, states: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Both directions' states at every position, and their last ones."""
        lengths = present.sum(dim=1).clamp(min=1)
        if torch.onnx.is_in_onnx_export():
            every, last = self._operator(states, lengths)
        else:
            packed = pack_padded_sequence(
                states.float(), lengths.cpu(), batch_first=True, enforce_sorted=False
            )
            with torch.autocast(states.device.type, enabled=False):
                packed, last = self.gru(packed)
            every, _ = pad_packed_sequence(packed, batch_first=True, total_length=states.shape[1])
        return every, last.transpose(0, 1).flatten(1)

    def _operator(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        # torch's own export leaves out `sequence_lens`, so its backward half reads the padding.
        batch, positions, units = states.shape[0], states.shape[1], self.gru.hidden_size
        every, last = torch.onnx.ops.symbolic_multi_out(
            "GRU",
            [
                states.transpose(0, 1),
                self._gates("weight_ih"),
                self._gates("weight_hh"),
                torch.cat([self._gates("bias_ih"), self._gates("bias_hh")], dim=1),
                lengths.int(),
            ],
            {"hidden_size": units, "direction": "bidirectional", "linear_before_reset": 1},
            dtypes=[states.dtype, states.dtype],
            shapes=[(positions, 2, batch, units), (2, batch, units)],
        )
        return every.permute(2, 0, 1, 3).flatten(2), last

    def _gates(self, name: str) -> Tensor:
        both = torch.stack([getattr(self.gru, f"{name}_l0{way}") for way in ("", "_reverse")])
        units = self.gru.hidden_size
        reset, update, new = (both[:, gate * units : (gate + 1) * units] for gate in range(3))
        return torch.cat([update, reset, new], dim=1)
