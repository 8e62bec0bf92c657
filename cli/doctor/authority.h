// The hashes by which a new machine knows its cluster's certificate authority.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stowage::cli::doctor {

// Each hash is SHA-256, in lower-case hexadecimal.
struct CertificateHashes {
  std::string whole;       // of its DER
  std::string public_key;  // of the DER of its SubjectPublicKeyInfo, which kubeadm pins
};

// Empty if `pem` holds no certificate.
std::vector<CertificateHashes> HashCertificates(std::string_view pem);

// What k3s pins: the text of a lone certificate, or else the DER of the root that the first one chains to. These are
// the hashes that it may come to, the likeliest first.
std::vector<std::string> K3sHashesOf(std::string_view pem);

}  // namespace stowage::cli::doctor
