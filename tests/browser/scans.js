// Input files for the tests, and a parser for the PLY that the page exports.

import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const temporaryDirectory = mkdtempSync(join(tmpdir(), "surflet-"));

export function writeTemporaryFile(name, contents) {
  writeFileSync(join(temporaryDirectory, name), contents);
  return join(temporaryDirectory, name);
}

/** Writes a big-endian PLY of doubles: a tube of radius 10 and height 30, standing on a square plate. */
export function writeTubeOnPlate(name, pointCount, { offset = 0, noise = 0.02 } = {}) {
  let seed = pointCount;
  const nextRandom = () => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return seed / 2 ** 32;
  };
  const body = Buffer.alloc(24 * pointCount);
  const points = Array.from({ length: pointCount }, (_, index) => {
    const [angle, error] = [2 * Math.PI * nextRandom(), noise * 2 * (nextRandom() + nextRandom() + nextRandom() - 1.5)];
    const point =
      index % 2
        ? [(10 + error) * Math.cos(angle), (10 + error) * Math.sin(angle), 30 * nextRandom()]
        : [50 * nextRandom() - 25, 50 * nextRandom() - 25, error];
    point[0] += offset;
    for (const axis of [0, 1, 2]) body.writeDoubleBE(point[axis], 24 * index + 8 * axis);
    return point;
  });
  const properties = ["x", "y", "z"].map((axis) => `property double ${axis}\n`).join("");
  const header = `ply\nformat binary_big_endian 1.0\nelement vertex ${pointCount}\n${properties}end_header\n`;
  return { path: writeTemporaryFile(name, Buffer.concat([Buffer.from(header), body])), points };
}

/** Parses the rows of a labelled PLY whose only input properties are double x, y and z. */
export function parseLabeledPly(bytes) {
  const bodyOffset = bytes.indexOf("end_header\n") + "end_header\n".length;
  return Array.from({ length: (bytes.length - bodyOffset) / 32 }, (_, index) => {
    const row = bytes.subarray(bodyOffset + 32 * index);
    return { point: [0, 8, 16].map((offset) => row.readDoubleLE(offset)), code: row[24], segment: row.readInt32LE(25) };
  });
}
