// SPDX-License-Identifier: GPL-2.0
// Something to compile: headers to parse, templates to instantiate, loops to optimize.
#include <vector>

struct Entry {
	int key;
	std::vector<int> scores;
};

std::vector<Entry> best(const std::vector<Entry> &entries, int threshold)
{
	std::vector<Entry> result;

	for (const Entry &entry : entries) {
		if (!entry.scores.empty() && entry.scores.front() > threshold)
			result.push_back(entry);
	}
	return result;
}
