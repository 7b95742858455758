import { getLlama, LlamaLogLevel } from "node-llama-cpp";
import { detectFamily, type FamilyOptions } from "../../worker/model/detect-family.ts";
import { Vocabulary } from "../../worker/model/vocabulary.ts";
import { type TinyModelOptions, tinyModel } from "./tiny-model.ts";

const llama = await getLlama({ build: "never", gpu: false, logLevel: LlamaLogLevel.error });

/** A tiny model's tokeniser, without its weights. */
export async function loadTokenizer(options: TinyModelOptions, familyOptions?: FamilyOptions) {
  const model = await llama.loadModel({ modelPath: await tinyModel(options), vocabOnly: true });
  const { family, markerIds } = await detectFamily(model.fileInfo.metadata, familyOptions);
  return { model, family, markerIds, vocabulary: new Vocabulary(model, markerIds) };
}
