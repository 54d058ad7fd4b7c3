/* GPT-2's byte-pair encoding. Tokens 0 to 255 are bytes, and each line of merges.txt makes the next token out
 * of two earlier ones. */
#pragma once

#include <stddef.h>

typedef struct {
  char* bytes;
  size_t size;
  int id;
} Token;

typedef struct {
  int count;
  Token* byId;
  Token* byBytes;
} Tokenizer;

Tokenizer readTokenizer(const char* folder);
/* Returns the number of tokens, which is at most strlen(text). */
int encode(const Tokenizer* tokenizer, const char* text, int* tokens);
