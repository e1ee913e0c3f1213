import type { Answer } from "../core/answers.js";
import { scenePicture } from "../export/pictures/scene-picture.js";
import { edgeStory } from "../questions/scene/edge-story.js";
import { neighbours, scene } from "../questions/scene/query.js";
import type {
  EdgeRequest,
  EdgeStory,
  NeighbourRow,
  Scene,
  SceneRequest,
  Side,
  VersionStrip,
} from "../questions/scene/types.js";
import { versionStrip } from "../questions/scene/version-strip.js";
import type { Read } from "../registry/snapshots/reader.js";

export interface GraphViews {
  scene(request: SceneRequest): Promise<Scene>;
  /** `filters` are those of the open nodes' columns. */
  sceneSvg(request: SceneRequest, filters: readonly string[]): Promise<string>;
  neighbours(request: SceneRequest, fold: { node: string; side: Side; filter?: string }): Promise<Answer<NeighbourRow>>;
  edgeStory(request: EdgeRequest): Promise<EdgeStory>;
  versionStrip(subject: string, version?: string): Promise<VersionStrip>;
}

export function graphViews(read: Read): GraphViews {
  return {
    scene: (request) => read((reader) => scene(reader, request)),
    sceneSvg: async (request, filters) => {
      const { svgOf } = await import("../export/pictures/svg.js");
      return svgOf(scenePicture(await read((reader) => scene(reader, request)), filters));
    },
    neighbours: (request, fold) => read((reader) => neighbours(reader, request, fold)),
    edgeStory: (request) => read((reader) => edgeStory(reader, request)),
    versionStrip: (subject, version) => read((reader) => versionStrip(reader, subject, version)),
  };
}
