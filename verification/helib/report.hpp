// Writes report.jsonl a line at a time, so that a crash loses nothing that was measured.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iomanip>
#include <map>

#include "json.hpp"

class Report {
public:
  // Time counts towards this phase until the next one begins.
  void begin(const std::string& next) {
    const auto now = std::chrono::steady_clock::now();
    seconds[phase] += std::chrono::duration<double>(now - since).count();
    phase = next;
    since = now;
  }

  void context(const std::string& library, long dimension, long slots, double logQ, double level) {
    line("context") << ", \"library\": " << jsonString(library)
                    << ", \"ring_dimension\": " << dimension << ", \"slots\": " << slots
                    << ", \"log_q\": " << logQ << ", \"library_security\": " << level << '}'
                    << std::endl;
  }

  void budget(const std::string& label, double bits) {
    line("budget") << ", \"label\": " << jsonString(label) << ", \"bits\": " << bits << '}'
                   << std::endl;
  }

  void failure(const std::string& cause, const std::string& message) {
    line("failure") << ", \"cause\": " << jsonString(cause)
                    << ", \"message\": " << jsonString(message) << '}' << std::endl;
  }

  void end() {
    begin(phase);
    line("end") << ", \"peak_memory\": " << peakMemory() << ", \"seconds\": {";
    const char* separator = "";
    for (const auto& [name, spent] : seconds) {
      file << separator << jsonString(name) << ": " << spent;
      separator = ", ";
    }
    file << "}}" << std::endl;
  }

private:
  std::ofstream file{"report.jsonl"};
  std::map<std::string, double> seconds;
  std::string phase = "setup";
  std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();

  std::ostream& line(const std::string& event) {
    return file << std::fixed << std::setprecision(3) << "{\"event\": " << jsonString(event);
  }

  // On Linux, getrusage would also count the process that this one was forked from.
  static long peakMemory() {
    std::ifstream status("/proc/self/status");
    long kibibytes;
    for (std::string word; status >> word;)
      if (word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  }
};
