#ifndef CONSUMER_EXPECT_H
#define CONSUMER_EXPECT_H

#include <stdio.h>
#include <stdlib.h>

/* Unlike assert, it holds in a release build. */
#define EXPECT(condition) \
  ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

#endif
