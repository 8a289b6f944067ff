# Flattens the manifest for vectors.c, since C has no JSON parser. One line for each vector:
# FILE EXIT_CODE BODY_OFFSET BODY_BYTES IS_ALSO_A_SEAL_VECTOR
.vectors[]
| [.file, .expected.exit_code, .expected.body_offset // 0, .expected.body_bytes // 0,
   (if any(.roles[]; . == "seal") then 1 else 0 end)]
| @tsv
