import type { GgufValue, Tensor } from "./write-gguf.ts";

export interface NetworkOptions {
  /** `qwen35` is a hybrid: its first layer is recurrent, so its cache cannot rewind. */
  architecture: "llama" | "qwen35";
  seed: number;
  contextTokens: number;
  /** A multiple of the head size, 32. */
  width: number;
  /** For each token, how widely its logit swings. One with 0 is never the likeliest. */
  loudness: number[];
}

const HEAD = 32;
const LAYERS = 2;
const CONVOLUTION = 4;
/**
 * Chosen by trial. With less, a change far back in the prompt often leaves the output as it was. With more, the output
 * loops, and rounding differences between batch sizes begin to change it.
 */
const QUERY_GAIN = 2;
const ATTENTION_GAIN = 1.5;

/** The hyperparameters and seeded weights of a two-layer network that llama.cpp can run. */
export function randomNetwork({ architecture, seed, contextTokens, width, loudness }: NetworkOptions) {
  const heads = width / HEAD;
  const random = uniformNoise(seed);
  const fill = (shape: number[], value: (index: number) => number): Tensor => ({
    shape,
    values: new Float32Array(shape.reduce((a, b) => a * b)).map((_, index) => value(index)),
  });
  const constant = (size: number, value = 1) => fill([size], () => value);
  const matrix = (inputs: number, outputs: number, gain = 1) =>
    fill([inputs, outputs], () => (random() * gain) / Math.sqrt(inputs));

  const attention = (queries: number) => ({
    "attn_q.weight": matrix(width, queries, QUERY_GAIN),
    "attn_k.weight": matrix(width, width),
    "attn_v.weight": matrix(width, width),
    "attn_output.weight": matrix(width, width, ATTENTION_GAIN),
  });
  const gatedAttention = () => ({
    ...attention(2 * width),
    "attn_q_norm.weight": constant(HEAD, QUERY_GAIN),
    "attn_k_norm.weight": constant(HEAD),
  });
  const deltaNet = () => ({
    "attn_qkv.weight": matrix(width, 3 * width),
    "attn_gate.weight": matrix(width, width),
    "ssm_conv1d.weight": matrix(CONVOLUTION, 3 * width),
    "ssm_dt.bias": constant(heads, 0),
    // A slow decay, so that a state restored from the wrong place shows in the output.
    ssm_a: constant(heads, -0.003),
    "ssm_beta.weight": matrix(width, heads),
    "ssm_alpha.weight": matrix(width, heads),
    "ssm_norm.weight": constant(HEAD),
    "ssm_out.weight": matrix(width, width),
  });

  const hybrid = architecture === "qwen35";
  const tensors: Record<string, Tensor> = {
    "token_embd.weight": fill([width, loudness.length], random),
    "output_norm.weight": constant(width),
    "output.weight": fill(
      [width, loudness.length],
      (index) => (random() * (loudness[Math.floor(index / width)] ?? 0)) / Math.sqrt(width),
    ),
  };
  for (let layer = 0; layer < LAYERS; layer++) {
    const block = {
      "attn_norm.weight": constant(width),
      ...(hybrid ? (layer === 0 ? deltaNet() : gatedAttention()) : attention(width)),
      [hybrid ? "post_attention_norm.weight" : "ffn_norm.weight"]: constant(width),
      "ffn_gate.weight": matrix(width, 2 * width),
      "ffn_up.weight": matrix(width, 2 * width),
      "ffn_down.weight": matrix(2 * width, width),
    };
    for (const [name, tensor] of Object.entries(block)) tensors[`blk.${layer}.${name}`] = tensor;
  }

  const hyperparameters: Record<string, GgufValue> = {
    block_count: LAYERS,
    context_length: contextTokens,
    embedding_length: width,
    feed_forward_length: 2 * width,
    "attention.head_count": heads,
    "attention.head_count_kv": heads,
    "attention.layer_norm_rms_epsilon": { float: 1e-5 },
    "rope.dimension_count": HEAD,
    ...(hybrid && {
      full_attention_interval: LAYERS,
      "rope.dimension_sections": Int32Array.of(6, 5, 5, 0),
      "ssm.conv_kernel": CONVOLUTION,
      "ssm.inner_size": width,
      "ssm.state_size": HEAD,
      "ssm.time_step_rank": heads,
      "ssm.group_count": heads,
    }),
  };
  return { hyperparameters, tensors };
}

/** A linear congruential generator, scaled to mean 0 and variance 1. */
function uniformNoise(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state / 2 ** 31) * Math.sqrt(3);
  };
}
