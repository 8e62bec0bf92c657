#include "cli/doctor/authority.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <array>
#include <memory>

#include "fmt/format.h"
#include "fmt/ranges.h"

namespace stowage::cli::doctor {
namespace {

std::string Sha256(const void* bytes, size_t size) {
  std::array<unsigned char, 32> digest{};
  EVP_Digest(bytes, size, digest.data(), nullptr, EVP_sha256(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

template <typename Encode, typename Object>
std::string Sha256OfDer(Encode encode, Object* object) {
  unsigned char* der = nullptr;
  const int size = encode(object, &der);
  std::string hash = size > 0 ? Sha256(der, static_cast<size_t>(size)) : "";
  OPENSSL_free(der);
  return hash;
}

}  // namespace

std::vector<CertificateHashes> HashCertificates(std::string_view pem) {
  std::vector<CertificateHashes> hashes;
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                         BIO_free);
  // By default, a block that says it is encrypted has OpenSSL ask the terminal for a password.
  const auto no_password = [](char* /*text*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; };
  while (source != nullptr) {
    const std::unique_ptr<X509, decltype(&X509_free)> certificate(
        PEM_read_bio_X509(source.get(), nullptr, no_password, nullptr), X509_free);
    if (certificate == nullptr) break;
    hashes.push_back({Sha256OfDer(i2d_X509, certificate.get()),
                      Sha256OfDer(i2d_X509_PUBKEY, X509_get_X509_PUBKEY(certificate.get()))});
  }
  ERR_clear_error();  // the end of the text is one, which libcurl would take for its own
  return hashes;
}

std::vector<std::string> K3sHashesOf(std::string_view pem) {
  const std::vector<CertificateHashes> certificates = HashCertificates(pem);
  std::vector<std::string> hashes;
  for (size_t i = certificates.size(); i > 1; --i) hashes.push_back(certificates[i - 1].whole);
  // k3s also falls back on the text if it finds no chain.
  if (!certificates.empty()) hashes.push_back(Sha256(pem.data(), pem.size()));
  return hashes;
}

}  // namespace stowage::cli::doctor
